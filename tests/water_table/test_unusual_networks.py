"""Networks that lack something, or have more than one aquifer."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted_aquifer import PlantedAquifer

import phreatic
from phreatic import InputError, Wells

SHORT = PlantedAquifer(months=6)


def fit(wells, region=None, **settings):
    return phreatic.WaterTable(**{"scores": False, "resolution": 0.02} | settings).fit(
        wells, region, screen=False
    )


def as_depths(planted, sites):
    wells = Wells.of(planted.heads(sites, 0.3) - sites["elevation_m"], sites.drop(columns="elevation_m"))
    return replace(wells, sites=wells.sites.assign(measure="depth"))


def test_without_elevations_depths_are_mapped(caplog):
    model = fit(as_depths(SHORT, SHORT.sites(30)))
    assert "depth to water and no heads" in caplog.text and "depths alone" in repr(model)
    assert "head" not in model.maps() and model.maps().depth.min() >= 0
    table = model.site_table()
    assert table["head_m"].isna().all() and (table["depth_m"] > 0).all()
    planned = pd.DataFrame({"lon": [20.2], "lat": [45.2], "elevation_m": [400.0]})
    assert model.heads(planned).median.iloc[0, 0] == pytest.approx(
        400 - model.depths(planned).median.iloc[0, 0]
    )


def test_the_terrain_turns_depths_into_heads(terrain):
    sites = SHORT.sites(30)
    heads = fit(as_depths(SHORT, sites), terrain=terrain).heads(months="2010-03").median
    assert (heads.iloc[0] - SHORT.heads(sites).iloc[2]).abs().median() < 1


def test_heads_need_no_elevation_on_a_plain():
    plain = PlantedAquifer(relief_m=0, months=6)
    sites, planned = plain.sites(40), plain.sites(30, 1).drop(columns="elevation_m")
    for known in (0, 25):
        model = fit(Wells.of(plain.heads(sites, 0.1), sites.assign(elevation_m=sites["elevation_m"][:known])))
        assert (
            model.heads(planned, "2010-01").median.iloc[0] - plain.heads(planned).iloc[0]
        ).abs().median() < 0.6
        assert "depth" not in model.maps()


def test_without_terrain_a_map_of_hills_keeps_close_to_the_wells(caplog, model):
    bare = fit(SHORT.wells(80), {"bounds": SHORT.bounds})
    assert "follow the ground" in caplog.text
    maps, guided = bare.maps("2010-01"), model.maps("2010-01")
    assert bare.mapped_km2 < 0.7 * model.mapped_km2
    assert (maps.head_upper - maps.head_lower).median() > 5 * (guided.head_upper - guided.head_lower).median()


def test_heads_stand_above_the_ground_only_where_wells_flow():
    sites = SHORT.sites(30)
    heads, low = SHORT.heads(sites, 0.3), pd.DataFrame({"lon": [20.2], "lat": [45.2], "elevation_m": [250.0]})
    flowing = fit(Wells.of(heads, sites.assign(elevation_m=heads.mean() - 3)))
    assert (
        flowing.depths(
            low.assign(elevation_m=flowing.heads(low[["lon", "lat"]]).median.iloc[0, 0] - 3)
        ).median.max(axis=None)
        < 0
    )
    flat = Wells.of(heads * 0 + 280 + heads.diff().fillna(0), sites)
    assert fit(flat).heads(low).interval().upper_m.max(axis=None) <= 250
    assert fit(flat, confined=True).heads(low).median.min(axis=None) > 275


def test_aquifers_are_mapped_apart(caplog):
    sites = SHORT.sites(44).assign(
        aquifer=["Sand"] * 20 + ["chalk"] * 20 + ["Clay", "CHALK", None, "Granite"]
    )
    truth_m = SHORT.heads(sites) - 40 * (sites["aquifer"].str.lower() == "chalk")
    model = fit(Wells.of(truth_m.iloc[:, :41], sites), specific_yield=0.1)
    assert "Aquifer Clay" in caplog.text
    maps = model.maps()
    assert maps["head"].sel(aquifer="Clay").isnull().all()
    table = model.site_table(months="2010-01").set_index("well_id").loc[sites.index]
    assert abs(table["head_m"].iloc[41] - truth_m.iloc[0, 41]) < 5
    assert table["aquifer"].iloc[42] in ("Sand", "chalk", "Clay") and np.isnan(table["head_m"].iloc[43])
    assert table["head_m"].iloc[40] == pytest.approx(truth_m.iloc[0, 40], abs=0.1)
    assert set(model.storage().areas["aquifer"]) == {"Sand", "chalk"}


@pytest.mark.parametrize("count", [3, 6])
def test_a_few_wells_read_once_each_give_finite_intervals(count):
    sites = SHORT.sites(count + 1)
    heads = SHORT.heads(sites[:count], 0.3).where(np.eye(6, count, dtype=bool))
    table = fit(Wells.of(heads, sites), scores=True).site_table()
    assert (table["lower_m"] < table["upper_m"]).all()


def test_a_region_across_180_degrees(tmp_path):
    across = PlantedAquifer(west=179.8, south=-17, months=3)
    for crs in (4326, 32760):
        maps = fit(
            across.wells(50),
            {"bounds": [179.8, -17, -179.8, -16.6]},
            terrain=across.write_terrain(tmp_path / "dem.tif", crs),
        ).maps("2010-01")
        assert maps.sizes["lon"] == 20 and maps["head"].notnull().mean() > 0.9
        assert np.abs(maps["head"][0] - across.head_m(*np.meshgrid(maps.lon, maps.lat), 0)).mean() < 1.5


def test_a_valley_without_wells_stays_blank(tmp_path, terrain):
    import geopandas
    import shapely

    valleys = [shapely.box(20, 45, 20.2, 45.4), shapely.box(20.23, 45, 20.4, 45.4)]
    geopandas.GeoSeries(valleys, crs=4326).to_file(tmp_path / "valleys.gpkg")
    sites = SHORT.sites(60).query("lon < 20.2")
    head_m = fit(Wells.of(SHORT.heads(sites), sites), tmp_path / "valleys.gpkg", terrain=terrain).maps()[
        "head"
    ]
    assert (
        head_m.sel(lon=slice(20.2, None)).isnull().all()
        and head_m.sel(lon=slice(20.2)).notnull().mean() > 0.9
    )


def test_a_long_record_follows_a_surface_that_changes_shape():
    long = PlantedAquifer(relief_m=0, months=361)
    sites, planned = long.sites(40), long.sites(50, 1)
    model = fit(Wells.of(long.heads(sites, 0.1)[::12], sites))
    assert len(model.months) == 31 and len(model.aquifers[0].surfaces) == 3
    error_m = model.heads(planned).median - long.heads(planned)[::12]
    assert error_m.abs().mean(axis=1).max() < 0.5 and error_m.diff().abs().max(axis=None) < 0.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"specific_yield": 15}, "0.15 for 15%"),
        ({"specific_yield": "Sy"}, "no column of numbers named Sy"),
        ({"months": "1999-01"}, "say nothing of 1999-01"),
        ({"resolution": 0.00001}, "Raise water_table.resolution"),
        ({"terrain": "absent.tif"}, "there is no file"),
        ({"terrain": __file__}, "is no raster"),
        ({"month": "2010-01"}, "did you mean months"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        fit(SHORT.wells(10), **settings)


def test_one_period_needs_no_list(model):
    period = tuple(model.aquifers[0].network.month[[0, -1]].astype("datetime64[M]").astype(str))
    assert model.change_maps(period).equals(model.change_maps([period]))


def test_bad_questions_are_refused(model):
    for ask, message in [
        (lambda: model.heads("nowhere"), "no site nowhere"),
        (lambda: model.heads(pd.DataFrame({"lon": [500_000], "lat": [4e6]})), "in degrees"),
        (lambda: model.maps("2012"), "YYYY-MM"),
        (lambda: model.maps("2030-01"), "say nothing"),
        (lambda: fit(SHORT.wells(2)), "3 or more places"),
    ]:
        with pytest.raises(InputError, match=message):
            ask()


def test_a_view_that_knows_nothing_of_a_mountain_does_not_blow_its_interval_up(shared):
    data = shared / "cases/snake-water-table/data"
    wells = phreatic.read_wells(data / "levels.csv", data / "wells.csv", measure="head", unit="m")
    maps = fit(wells, terrain=str(data / "terrain.tif")).maps()
    assert (maps.head_upper - maps.head_lower).max() < 2000  # the relief of the whole map


def test_beryls_quiet_old_wells_do_not_hide_its_loss(shared):
    data = shared / "cases/beryl/data"
    wells = phreatic.read_wells(data / "levels.csv", data / "wells.csv", measure="head", unit="m")
    storage = fit(wells, data / "outline.geojson", specific_yield=0.1, resolution=0.005).storage()
    # Thiessen polygons around the 36 wells that were read in both years give 0.41.
    assert storage.change(2010, 2019)["storage_km3"][0] == pytest.approx(-0.41, abs=0.05)
