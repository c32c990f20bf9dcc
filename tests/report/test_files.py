"""What a finished study hands to a GIS, a spreadsheet and `snakemake --report`."""

import csv
import zipfile

import geopandas
import numpy as np
import pytest
import rasterio
from cf_check import cf_complaints
from compliance_checker.base import BaseCheck

from phreatic.files.netcdf import read_netcdf
from phreatic.files.tables import read_table


def test_every_netcdf_passes_the_cf_checker(results):
    # The demo's products copy their providers' layouts, faults and all.
    files = {file for file in results.rglob("*.nc") if file.parent.name != "demo"}
    assert results / "levels.nc" in files
    weight = {
        file: BaseCheck.HIGH if "work" in file.relative_to(results).parts else BaseCheck.MEDIUM
        for file in files
    }
    assert {file: faults for file in files if (faults := cf_complaints(file, weight[file]))} == {}


@pytest.mark.parametrize(
    ("raster", "source", "variable"),
    [
        ("{}/gis/gws_trend.tif", "trends.nc", "gws_trend"),
        ("{}/gis/level_trend.tif", "trends.nc", "level_trend"),
        ("{}/gis/skill.tif", "levels.nc", "skill"),
        ("netcdf:{}/trends.nc:tws_trend", "trends.nc", "tws_trend"),
    ],
)
def test_gdal_finds_each_value_at_its_place(results, raster, source, variable):
    values = read_netcdf(results / source)[variable].to_series()
    with rasterio.open(raster.format(results)) as file:
        assert file.crs.to_epsg() == 4326
        assert "SYNTHETIC" in str(file.tags())
        sampled = [bands[0] for bands in file.sample((lon + 0.1, lat - 0.1) for lat, lon in values.index)]
    np.testing.assert_allclose(sampled, values, rtol=1e-6)


def test_the_geopackage_holds_each_well_with_its_scores(results, odd_names):
    wells = geopandas.read_file(results / "gis" / "wells.gpkg").set_index("well_id")
    scores = read_table(results / "wells" / "scores.csv").set_index("well_id").loc[odd_names]
    forecast = read_table(results / "forecast" / "well_scores.csv").query("horizon == 2").set_index("well_id")
    assert wells.crs.to_epsg() == 4326
    np.testing.assert_allclose(wells.get_coordinates().loc[odd_names], scores[["lon", "lat"]], atol=1e-5)
    np.testing.assert_allclose(wells.loc[odd_names, "skill"], scores["skill"])
    np.testing.assert_allclose(wells.loc[forecast.index, "week_2_rmse_m"], forecast["rmse_m"])


def test_no_table_holds_a_formula(results):
    tables = [file.read_text("utf-8") for file in results.rglob("*.csv") if file.parent.name != "demo"]
    cells = {cell for table in tables for row in csv.reader(table.splitlines()) for cell in row}
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_snakemakes_report_has_every_figure(results, run_workflow):
    run_workflow(results.parent, "--report", "figures.zip")
    with zipfile.ZipFile(results.parent / "figures.zip") as report:
        held = {name.rpartition("/")[2] for name in report.namelist() if name.endswith(".png")}
        page = report.read("figures/report.html").decode()
    assert held == {file.name for file in (results / "figures").glob("*.png")}
    assert "Grey stripes are months" in page
