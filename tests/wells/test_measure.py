"""The wrong measure stops a run, by the ground, storage or rain, and the right one never does."""

import geopandas
import numpy as np
import pytest
import shapely
import xarray as xr
from rain_fed import DAYS, depths_m, rain_mm, rise_m, sites_of

import phreatic
from phreatic import InputError
from phreatic.sources.grid import region_grid
from phreatic.storage.variables import Drivers
from phreatic.wells.mappable import require_mappable
from phreatic.wells.resample import monthly_means

DEPTHS = depths_m(8, 30)
SITES = sites_of(DEPTHS)
HEADS = SITES["elevation"].to_numpy() - DEPTHS
NO_GROUND = SITES.drop(columns="elevation")
STORAGE_MM = rise_m(rain_mm(), specific_yield=0.001).resample("MS").mean()
STOP = r"wells\.measure: .*{}.*wells\.measure_confirmed"


@pytest.fixture
def read(tmp_path):
    def read(table, measure, sites=SITES, unit="m", **settings):
        table.to_csv(tmp_path / "levels.csv")
        sites.to_csv(tmp_path / "sites.csv", index=False)
        files = tmp_path / "levels.csv", tmp_path / "sites.csv"
        return phreatic.read_wells(*files, measure=measure, unit=unit, **settings)

    return read


@pytest.fixture(scope="module")
def to_map():
    outline = geopandas.GeoDataFrame(
        {"name": ["region"]}, geometry=[shapely.box(7.9, 46.9, 8.3, 47.2)], crs=4326
    )
    region = region_grid(outline, 0.25)

    def to_map(wells, storage_mm=STORAGE_MM):
        tws = xr.DataArray(storage_mm.rename_axis("time")) * xr.ones_like(region.inside, float)
        drivers = Drivers({"tws": tws, "gws": tws, "soil": tws, "filled": tws.isnull()})
        require_mappable(monthly_means(wells.readings, wells.sites).level_m, wells.sites, region, drivers)

    return to_map


@pytest.mark.parametrize(
    ("table", "wrong", "right", "sites", "why"),
    [
        (DEPTHS, "head", "depth", SITES, "below the ground"),
        (HEADS, "depth", "head", SITES, "below the ground"),
        (DEPTHS, "head", "depth", SITES.assign(elevation=2), "above the ground"),
        (HEADS, "depth", "head", NO_GROUND, "m down"),
        (depths_m(8), "head", "depth", NO_GROUND, "drop overnight"),
        (60 - depths_m(8), "depth", "head", NO_GROUND, "drop overnight"),
    ],
)
def test_the_ground_or_the_shape_of_the_record_shows_the_wrong_measure(read, table, wrong, right, sites, why):
    with pytest.raises(InputError, match=STOP.format(why)):
        read(table, wrong, sites)
    for wells in (read(table, right, sites), read(table, wrong, sites, measure_confirmed=True)):
        assert len(wells.readings) == table.size


@pytest.mark.parametrize(("table", "measure"), [(DEPTHS * 100, "depth"), (HEADS / 0.3048, "head")])
def test_a_whole_study_in_another_unit_stops(read, table, measure):
    with pytest.raises(InputError, match=r"wells\.unit"):
        read(table, measure)


@pytest.mark.parametrize(
    ("table", "wrong", "right"), [(DEPTHS, "head", "depth"), (60 - DEPTHS, "depth", "head")]
)
def test_storage_and_rain_show_the_wrong_measure(read, to_map, tmp_path, table, wrong, right):
    rain_mm().rename("precipitation_mm").to_csv(tmp_path / "rain.csv")
    for source, check in {
        "storage": to_map,
        "rain": lambda x: phreatic.read_weather(tmp_path / "rain.csv", x),
    }.items():
        with pytest.raises(InputError, match=STOP.format(source)):
            check(read(table, wrong, NO_GROUND))
        check(read(table, right, NO_GROUND))
        check(read(table, wrong, NO_GROUND, measure_confirmed=True))


def test_heads_that_agree_with_the_ground_confirm_themselves(read, to_map):
    low = SITES["elevation"] - 370
    heads = low.to_numpy() - DEPTHS / 5
    to_map(read(heads, "head", SITES.assign(elevation=low)), -STORAGE_MM)
    with pytest.raises(InputError, match=STOP.format("storage")):
        to_map(read(heads, "head", NO_GROUND), -STORAGE_MM)


@pytest.mark.parametrize("every", [1, 6, 12])
@pytest.mark.parametrize("power", [1, 3])
def test_opposite_trends_never_stop_a_run(read, to_map, every, power):
    fall_m = 20 * np.linspace(0, 1, len(DEPTHS)) ** power
    wells = read(DEPTHS.add(fall_m, axis=0)[::every], "depth", NO_GROUND)
    storage_mm = STORAGE_MM + 500 * np.linspace(0, 1, len(STORAGE_MM)) ** power
    assert wells.to_series().resample("MS").mean().corr(storage_mm) < -0.8
    to_map(wells, storage_mm)


def test_wells_that_peak_in_the_dry_season_do_not_stop_a_run(read, to_map):
    season = np.sin(2 * np.pi * DAYS.day_of_year.to_numpy()[::30] / 365)
    wells = read(DEPTHS.add(4 * season, axis=0), "depth", NO_GROUND)
    storage_mm = STORAGE_MM + 300 * np.sin(2 * np.pi * (STORAGE_MM.index.day_of_year.to_numpy() + 15) / 365)
    assert wells.to_series().resample("MS").mean().corr(storage_mm) < -0.8
    to_map(wells, storage_mm)


def test_only_aquifers_that_would_share_the_map_stop_it(read, to_map):
    sites = SITES.assign(aquifer=["deep"] + ["shallow"] * 7)
    with pytest.raises(InputError, match=r"sites.csv, rows 2, 3: .*\(deep, shallow\).*wells.aquifer"):
        to_map(read(DEPTHS, "depth", sites))
    sites.loc[0, "lon"] = 12
    to_map(read(DEPTHS, "depth", sites))
