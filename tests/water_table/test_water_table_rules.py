import json
import subprocess
import sys

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import xarray as xr
import yaml
from cf_check import cf_complaints
from planted_aquifer import PlantedAquifer

import phreatic


def test_the_rules_write_what_the_library_answers(tmp_path, run_workflow):
    planted = PlantedAquifer(months=14)
    sites = planted.sites(41).assign(aquifer=["upper", "../lower"] * 20 + ["upper"])
    sites.rename(columns={"elevation_m": "elevation"}).to_csv(tmp_path / "sites.csv")
    planted.heads(sites[:40], 0.3).rename_axis("date").to_csv(tmp_path / "levels.csv")
    halves = [shapely.box(20, 45, 20.1, 45.4), shapely.box(20.1, 45, 20.4, 45.4)]
    geopandas.GeoDataFrame({"name": ["West", "East"]}, geometry=halves, crs=4326).to_file(
        tmp_path / "zones.gpkg"
    )
    region = {"bounds": list(planted.bounds), "zones": str(tmp_path / "zones.gpkg")}
    files = {"sites": str(tmp_path / "sites.csv"), "measure": "head", "unit": "m"}
    settings = {
        "terrain": planted.write_terrain(tmp_path / "dem.tif"),
        "specific_yield": [0.05, 0.15],
        "resolution": 0.01,
    }
    (tmp_path / "config").mkdir()
    config = {"region": region, "wells": files | {"levels": "levels.csv"}, "water_table": settings}
    (tmp_path / "config/config.yaml").write_text(yaml.safe_dump(config))
    run_workflow(tmp_path, "water_table")

    results = tmp_path / "results/water_table"
    model = phreatic.WaterTable(**settings, scores=False).fit(
        phreatic.read_wells(tmp_path / "levels.csv", **files), region
    )
    table = pd.read_csv(results / "sites.csv")
    assert list(table)[:6] == ["well_id", "month", "head_m", "lower_m", "upper_m", "depth_m"]
    np.testing.assert_allclose(table["head_m"], model.site_table()["head_m"], atol=0.02)

    areas_km2 = (
        pd.read_csv(results / "storage_changes.csv").query("aquifer == 'upper'").set_index("area")["area_km2"]
    )
    assert areas_km2["West"] + areas_km2["East"] == pytest.approx(areas_km2["region"])
    assert not cf_complaints(results / "maps.nc") and not cf_complaints(results / "changes.nc")
    head_m = xr.load_dataset(results / "maps.nc")["head"].sel(aquifer="upper")
    with rasterio.open(results / "geotiff/1_upper/head.tif") as raster:
        assert raster.descriptions == ("2010-01 (m)", "2011-01 (m)")
        np.testing.assert_array_equal(
            next(raster.sample([(20.205, 45.105)])), head_m.sel(lon=20.205, lat=45.105)
        )
    line = (
        geopandas.read_file(results / "contours.gpkg")
        .query("aquifer == 'upper' and month == '2010-01'")
        .iloc[3]
    )
    lon, lat = line.geometry.coords[2]
    assert float(head_m[0].interp(lon=lon, lat=lat)) == pytest.approx(line.head_m, abs=0.05)


@pytest.mark.parametrize(
    ("case", "median_m", "mean_m"), [("chile-water-table", 3.0, 7.6), ("snake-water-table", 1.7, 9.5)]
)
def test_real_heads_at_unread_sites(case, median_m, mean_m, shared, tmp_path):
    folder = shared / "cases" / case
    settings = yaml.safe_load((folder / "config/config.yaml").read_text())["water_table"]
    settings |= {"terrain": folder / settings["terrain"]} if "terrain" in settings else {}
    wells = phreatic.read_wells(
        folder / "data/levels.csv", sites=folder / "data/wells.csv", measure="head", unit="m"
    )
    (tmp_path / "water_table").mkdir()
    phreatic.WaterTable(**settings, scores=False).fit(wells).site_table().to_csv(
        tmp_path / "water_table/sites.csv"
    )
    judge = [sys.executable, shared / "judge.py", folder, "--results", tmp_path]
    scores = json.loads(subprocess.check_output(judge))["unread_sites"]
    assert scores["answered"] == 1 and 0.82 <= scores["coverage"] <= 0.97
    assert scores["median_error_m"] <= median_m and scores["mean_error_m"] <= mean_m
