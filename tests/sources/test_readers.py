import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from product_files import NOAH_SOIL, by_month, cells, grid_of, months, write_gldas, write_grace, write_raster

from phreatic.errors import InputError
from phreatic.sources.gldas import read_land
from phreatic.sources.grace import read_grace
from phreatic.sources.manifest import data_files
from phreatic.sources.months import solution_months
from phreatic.sources.regrid import regrid, smooth

GRID = grid_of(10, 10, 12, 12)
LAT = LON = cells(8, 14, 0.5)


def files_in(folder):
    return data_files(sorted(map(str, folder.rglob("*.*"))))


def labels(stamps):
    return solution_months(np.array(stamps, "datetime64[s]")).astype(str).tolist()


@pytest.mark.parametrize(
    "stamps, expected",
    [
        (["2012-01-01", "2012-01-16"], ["2011-12", "2012-01"]),
        (["2011-10-16", "2011-10-31"], ["2011-10", "2011-11"]),
        (["2015-04-16", "2015-04-27"], ["2015-04", "2015-05"]),
        (["2018-11-01", "2018-11-21", "2018-12-16"], ["2018-10", "2018-11", "2018-12"]),
    ],
)
def test_two_solutions_in_one_month_are_told_apart(stamps, expected):
    assert labels(stamps) == expected


@pytest.mark.parametrize("centre", ["mid_date", "jpl_mid_date"])
def test_real_calendars_get_their_months(shared, centre):
    epochs = pd.read_csv(shared / "grace-epochs.csv").dropna(subset=centre)
    assert labels(epochs[centre].tolist()) == epochs.month.tolist()


@pytest.mark.parametrize("layout", ["jpl", "csr", "gsfc", "tellus"])
def test_every_grace_layout_gives_millimetres_by_month(tmp_path, layout):
    path = write_grace(
        tmp_path / "g.nc", ["2002-04-18", "2002-05-10", "2002-08-16"], LAT, LON, by_month([1, 2, 3]), layout
    )
    tws = read_grace([path], GRID).tws
    assert tws.indexes["time"].equals(months("2002-04", "2002-08"))
    np.testing.assert_allclose(tws[:, 3, 3], [10, 20, np.nan, np.nan, 30], rtol=1e-6)


@pytest.mark.parametrize("bounds", [(-2, 10, 2, 12), (178, 10, -178, 12), (-100, 10, -98, 12)])
@pytest.mark.parametrize("west, lat", [(0, cells(0, 20, 1)), (-180, cells(0, 20, 1)[::-1])])
def test_places_are_kept_on_any_axes(tmp_path, bounds, west, lat):
    def planted(lon, lat):
        return 100 * np.sin(np.radians(lon)) + lat

    lon, grid = cells(west, west + 360, 1), grid_of(*bounds)
    path = write_grace(tmp_path / "g.nc", ["2005-01-16"], lat, lon, planted(lon, lat[:, None])[None])
    tws = regrid(read_grace([path], grid).tws, grid)
    np.testing.assert_allclose(tws[0], 10 * planted(grid.lon.values, grid.lat.values[:, None]), atol=0.1)


def test_a_land_mask_in_its_own_file_blanks_the_sea(tmp_path):
    write_grace(tmp_path / "mascons.nc", ["2005-01-16"], LAT, LON, by_month(1), "csr")
    write_raster(tmp_path / "mask.nc", [0], LAT, LON, {"LO_val": ([LON > 11] * LAT.size, {})}, {})
    tws = read_grace(files_in(tmp_path), GRID).tws
    assert tws.sel(lon=slice(0, 11)).isnull().all() and (tws.sel(lon=slice(11, 20)) == 10).all()


def test_two_releases_are_never_joined(tmp_path):
    stamps = ["2005-01-16", "2005-02-15"]
    paths = [write_grace(tmp_path / f"{n}.nc", stamps[:n], LAT, LON, by_month(n)) for n in (1, 2)]
    with pytest.raises(InputError, match="2005-01 is there twice"):
        read_grace(paths, GRID)


@pytest.mark.parametrize("layout", ["jpl", "gsfc"])
def test_cut_file_is_refused(tmp_path, layout):
    path = write_grace(tmp_path / "g.nc", months("2005", "2007"), LAT, LON, by_month(1), layout)
    os.truncate(path, os.path.getsize(path) // 2)  # noqa: PTH202
    with pytest.raises(InputError, match="cut short"):
        read_grace([path], GRID)


@pytest.mark.parametrize(
    "bounds, message", [((13, 10, 16, 12), "does not cover"), ((80, 10, 82, 12), "misses")]
)
def test_file_cut_to_another_area_is_refused(tmp_path, bounds, message):
    with pytest.raises(InputError, match=message):
        read_grace([write_grace(tmp_path / "g.nc", ["2005-01-16"], LAT, LON, by_month(1))], grid_of(*bounds))


def test_unit_is_never_guessed(tmp_path):
    path = write_raster(
        tmp_path / "g.nc", [0], LAT, LON, {"lwe_thickness": (1, {})}, {"units": "days since 2002-1-1"}
    )
    with pytest.raises(InputError, match="has the unit ''. Set grace.unit"):
        read_grace([path], GRID)
    assert (read_grace([path], GRID, unit="cm").tws == 10).all()


def test_a_unit_that_contradicts_the_file_is_refused(tmp_path):
    path = write_grace(tmp_path / "g.nc", ["2005-01-16"], LAT, LON, by_month(5), "tellus")
    np.testing.assert_allclose(read_grace([path], GRID, unit="m").tws, 50)
    with pytest.raises(InputError, match="is in m, but grace.unit is cm"):
        read_grace([path], GRID, unit="cm")


def test_gldas_rates_become_monthly_totals(tmp_path):
    rates = {"Rainf_f_tavg": 1 / 86400, "Qsb_acc": 0.25, "Tair_f_inst": 283.15, "RootMoist_inst": 999}
    land = read_land([write_gldas(tmp_path / "n.nc", ["2004-02-01"], LAT, LON, 400, **rates)], GRID)
    expected = {"soil": 400, "snow": 0, "rain": 29, "drainage": 58, "temperature": 10}
    assert {name: field[0, 0, 0].item() for name, field in land.items()} == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "layers",
    [
        {"SoilMoi0_30cm_inst": 10, "SoilMoi_depth2_inst": 20, "SoilMoi_depth3_inst": 30},
        {"SoilMoist_S_inst": 5, "SoilMoist_RZ_inst": 60, "SoilMoist_P_inst": 900, "TWS_inst": 950},
    ],
)
def test_vic_sums_its_layers_and_clsm_keeps_its_groundwater_out(tmp_path, layers):
    assert (
        read_land([write_gldas(tmp_path / "m.nc", ["2005-01"], LAT, LON, **layers)], GRID).soil == 60
    ).all()


def test_missing_soil_layer_is_named(tmp_path):
    path = write_gldas(tmp_path / "n.nc", ["2005-01"], LAT, LON, **dict.fromkeys(NOAH_SOIL[:3], 1))
    with pytest.raises(InputError, match="SoilMoi100_200cm_inst"):
        read_land([path], GRID)


def test_granules_are_ordered_by_their_own_dates_and_strays_ignored(tmp_path):
    (tmp_path / "2005").mkdir()
    for number, month in enumerate(months("2005-01", "2006-02")):
        write_gldas(tmp_path / "2005" / f"{99 - number}.nc4", [month], LAT, LON, 4.0 * number)
    for stray in ("README.pdf", "partial_1.nc4", "._99.nc4"):
        (tmp_path / stray).write_text("not data")
    land = read_land(files_in(tmp_path), GRID)
    np.testing.assert_allclose(land.soil[:, 0, 0], 4 * np.arange(14))


def test_workers_do_not_run_the_calling_script_again_where_processes_are_spawned(tmp_path):
    """As on macOS and from Python 3.14. A rule's script has no `if __name__ == "__main__"`."""
    paths = [
        write_gldas(tmp_path / f"{n}.nc4", [month], LAT, LON, 4.0)
        for n, month in enumerate(months("2005-01", "2006-02"))
    ]
    (tmp_path / "rule.py").write_text(
        "import multiprocessing, sys\n"
        "from phreatic.sources.gldas import Box, read_gldas\n"
        "multiprocessing.set_start_method('spawn', force=True)\n"
        "print(read_gldas(sys.argv[1:], Box(9, 9, 12, 12), ['soil'], processes=2).sizes['time'])\n"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "rule.py", *paths], timeout=120) == b"14\n"


def test_real_granules(shared):
    tellus = read_grace(files_in(shared / "samples/tellus"), grid_of(-2, 44, 2, 48))
    assert tellus.indexes["time"].equals(months("2011-12", "2012-01"))
    with xr.open_dataset(next((shared / "samples/tellus").glob("*2012001*"))) as file:
        metres = file.lwe_thickness.sel(lon=359.5, lat=47.5, method="nearest").item()
    assert tellus.tws.sel(lon=-0.5, lat=47.5)[1] == pytest.approx(1000 * metres)

    utah = grid_of(-114, 38, -110, 42)
    subset = read_land(files_in(shared / "samples/gldas-025-subset"), utah)
    assert subset.indexes["time"].equals(months("2005-01", "2005-12"))
    assert 200 < subset.rain.sum("time", skipna=False).mean() < 600
    january = read_land(files_in(shared / "samples/gldas-1deg"), utah)
    assert -10 < january.temperature.sel(lon=-111.5, lat=40.5) < 5


def field(values, lat, lon):
    return xr.DataArray(np.asarray(values, np.float32)[None], {"time": [0], "lat": lat, "lon": lon})


def test_fine_cells_are_averaged():
    axis = cells(9.5, 12.5, 0.05)
    values = np.random.default_rng(0).normal(size=(60, 60))
    np.testing.assert_allclose(
        regrid(field(values, axis, axis), GRID)[0], values.reshape(12, 5, 12, 5).mean((1, 3)), atol=1e-3
    )


def test_coast_takes_the_nearest_land_and_the_open_sea_stays_blank():
    axis = cells(9, 13, 0.25)
    row = regrid(field(np.where(axis < 11, axis, np.nan) * np.ones((16, 1)), axis, axis), GRID)[0, 4]
    np.testing.assert_allclose(row.sel(lon=slice(10.8, 11.7)), [10.875, 10.875, 10.875, np.nan])


def test_smoothing_matches_a_gaussian_on_the_sphere():
    lat, lon, grid = cells(30, 60, 1), cells(0, 40, 1), grid_of(19, 44, 21, 46, resolution=1)
    values = np.random.default_rng(0).normal(size=(30, 40))
    phi, lam = np.radians(np.meshgrid(lat, lon - 20.5, indexing="ij"))
    centre = np.radians(45.5)
    km = 6371 * np.arccos(
        np.clip(np.sin(centre) * np.sin(phi) + np.cos(centre) * np.cos(phi) * np.cos(lam), -1, 1)
    )
    expected = np.average(values, weights=np.cos(phi) * 0.5 ** (km / 300) ** 2)
    assert smooth(field(values, lat, lon), grid, 300).sel(lat=45.5, lon=20.5)[0] == pytest.approx(
        expected, abs=0.004
    )
