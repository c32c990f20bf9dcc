import re

import numpy as np
import pandas as pd
import pytest
from product_files import by_month, cells, grid_of, months, write_gldas, write_grace, write_raster

from phreatic.errors import InputError
from phreatic.sources.gldas import read_land
from phreatic.sources.grace import read_grace
from phreatic.sources.grid import region_grid
from phreatic.sources.outlines import read_shapes
from phreatic.storage.balance import water_balance
from phreatic.storage.gap_scores import score_gap_filling
from phreatic.storage.stores import read_store

GRID = grid_of(3, 3, 6, 6, resolution=0.5)
AXIS = cells(-6, 15, 0.5)
MONTHS = months("2003-01", "2010-12")
STEP = np.arange(96)
SOIL_MM = 400 + 60 * np.sin(np.pi * STEP / 6)
GWS_MM = -2.0 * (STEP - 47.5)  # zero on average from 2004 to 2009
TWS_CM = (GWS_MM + SOIL_MM - 400) / 10
MASCONS = (AXIS // 3)[:, None] * 100 + AXIS // 3 + 1000


@pytest.fixture
def grace(tmp_path):
    def grace(tws_cm=None, stamps=MONTHS, **constants):
        tws_cm = by_month(TWS_CM) if tws_cm is None else tws_cm
        return read_grace([write_grace(tmp_path / "grace.nc", stamps, AXIS, AXIS, tws_cm, **constants)], GRID)

    return grace


@pytest.fixture
def land(tmp_path):
    def land(soil_mm=None, stamps=MONTHS, **variables):
        soil_mm = by_month(SOIL_MM) if soil_mm is None else soil_mm
        return read_land([write_gldas(tmp_path / "land.nc", stamps, AXIS, AXIS, soil_mm, **variables)], GRID)

    return land


def centre(field):
    return field.sel(lat=4.25, lon=4.25).values


def test_planted_groundwater_is_recovered(grace, land):
    snow_mm = 30 + 30 * np.cos(np.pi * STEP / 6)
    tws_cm = by_month(TWS_CM + snow_mm / 10)
    storage, drivers = water_balance(GRID, [grace(tws_cm)], [land(SWE_inst=by_month(snow_mm))])
    np.testing.assert_allclose(centre(storage.gws), GWS_MM, atol=0.01)
    assert storage.baseline == "2004-01/2009-12"
    assert storage.still_in_gws == "canopy, rivers, lakes, reservoirs, glaciers"
    assert storage.gws.notnull().all("time").equals(GRID.inside) and drivers.gws.notnull().all()


# The seasons grow stronger toward the east and the north.
UNEVEN_SOIL_MM = 400 + by_month(SOIL_MM - 400) * (1 + AXIS / 8 + AXIS[:, None] / 20)


def cut(product, west, south, east, north):
    return product.sel(lon=slice(west, east), lat=slice(south, north))


@pytest.mark.parametrize("box", [(3, 3, 6, 6), (-6, -6, 7, 15), (-6, 2, 15, 15)])
def test_a_land_model_cut_too_close_is_refused_and_the_box_that_it_names_is_enough(grace, land, box):
    tws, whole = grace(), land(UNEVEN_SOIL_MM)
    with pytest.raises(InputError, match="land model end too near") as failure:
        water_balance(GRID, [tws], [cut(whole, *box)])
    named = map(int, re.findall(r"-?\d+", str(failure.value)))
    found, expected = (water_balance(GRID, [tws], [model])[0].gws for model in (cut(whole, *named), whole))
    assert float((found - expected).std() / expected.std()) < 0.02


def test_no_margin_is_asked_for_where_it_would_change_nothing(grace, land):
    storage, _ = water_balance(GRID, [grace()], [cut(land(), 3, 3, 6, 6)])
    np.testing.assert_allclose(centre(storage.gws), GWS_MM, atol=0.01)
    uneven = land(UNEVEN_SOIL_MM)
    for tws, settings in ((grace(), {"smoothing_km": 0}), (grace(mascon_ID=MASCONS), {})):
        found, expected = (
            water_balance(GRID, [tws], [model], **settings)[0].gws
            for model in (cut(uneven, 2, 2, 7, 7), uneven)
        )
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_mascons_cut_in_two_are_refused(grace, land):
    with pytest.raises(InputError, match="GRACE end too near"):
        water_balance(
            GRID, [cut(grace(mascon_ID=np.roll(MASCONS, 3, 1)), 3, 3, 6, 6)], [land(UNEVEN_SOIL_MM)]
        )


@pytest.mark.parametrize("gapfill", ["seasonal_spline", "cubic_spline"])
def test_only_the_missing_month_is_filled_and_it_is_flagged(grace, land, gapfill):
    stamps = [
        "2011-11-01T12",
        "2012-01-01",
        "2012-01-16T12",
        "2012-02-15T12",
        "2012-03-16T12",
        "2012-04-04T12",
    ]
    solutions = grace(by_month(range(1, 8)), [*stamps, "2012-06-16"])
    storage, drivers = water_balance(
        GRID, [solutions], [land(400.0, months("2011", "2013"))], gapfill=gapfill
    )
    tws = centre(storage.tws) + 40  # their mean, as the record lacks 2004 to 2009
    np.testing.assert_allclose(np.delete(tws, 6), [10, 20, 30, 40, 50, 60, 70], atol=1e-4)
    assert 60 < tws[6] < 70
    for result in (storage, drivers):
        assert result.indexes["time"][centre(result.filled)].strftime("%Y-%m").tolist() == ["2012-05"]


def test_short_land_gaps_are_filled_and_long_ones_stay_missing(grace, land):
    kept = np.setdiff1d(STEP[24:], [30, 50, 51, 52])
    storage, _ = water_balance(GRID, [grace()], [land(by_month(SOIL_MM[kept]), MONTHS[kept])])
    assert np.flatnonzero(np.isnan(centre(storage.gws))).tolist() == [*range(24), 50, 51, 52]
    assert np.flatnonzero(centre(storage.filled)).tolist() == [30] and not storage.tws_filled.any()
    assert np.nanstd(centre(storage.gws) - GWS_MM) < 0.01 and np.isfinite(centre(storage.tws)).all()


def test_soil_is_subtracted_at_the_mascons_footprint(grace, land):
    checkers = (-1.0) ** np.add.outer(np.arange(AXIS.size), np.arange(AXIS.size))
    local_soil = land(400 + by_month(SOIL_MM - 400) * (1 + checkers))
    jpl = grace(mascon_ID=MASCONS, scale_factor=1 + 0 * checkers, uncertainty=by_month(2))
    storage, _ = water_balance(GRID, [jpl], [local_soil])
    np.testing.assert_allclose(centre(storage.gws), GWS_MM, atol=0.1)
    assert np.unique(storage.mascon.values[GRID.inside]).size == 1
    np.testing.assert_allclose(storage.tws_uncertainty.values[:, GRID.inside], 20)
    unsmoothed, _ = water_balance(GRID, [jpl], [local_soil], smoothing_km=0)
    assert np.abs(centre(unsmoothed.gws) - GWS_MM).max() == pytest.approx(60, abs=0.1)


def test_gain_factors_are_applied_once_and_only_on_request(grace, land):
    jpl = grace(scale_factor=np.where(AXIS < 5, 2, np.nan) + np.zeros((AXIS.size, 1)))
    plain, scaled = (water_balance(GRID, [jpl], [land()], gain_factors=on)[0].tws for on in (False, True))
    np.testing.assert_allclose(centre(plain), 10 * TWS_CM, atol=0.01)
    np.testing.assert_allclose((scaled / plain)[0].sel(lat=4.25, lon=[4.75, 5.25]), [2, 1])
    with pytest.raises(InputError, match="no variable scale_factor"):
        water_balance(GRID, [grace()], [land()], gain_factors=True)


def test_ensemble_gives_its_mean_and_spread(grace, land):
    wobble = (-1.0) ** STEP
    graces = [grace(by_month(TWS_CM + sign * 0.3 * wobble)) for sign in (1, -1)]
    lands = [land(by_month(SOIL_MM + sign * 4 * wobble + 100 * sign)) for sign in (1, -1)]
    storage, _ = water_balance(GRID, [graces[0], graces[1].isel(time=slice(90))], lands)
    np.testing.assert_allclose(centre(storage.gws), GWS_MM[:90], atol=0.01)
    np.testing.assert_allclose(centre(storage.tws_uncertainty), 3 * 2**0.5, atol=0.01)
    np.testing.assert_allclose(centre(storage.gws_uncertainty), 5 * 2**0.5, atol=0.01)


def test_sea_is_blank_and_does_not_dilute_the_coast(grace, land):
    is_land = np.where(AXIS < 4, 1, np.nan)
    storage, _ = water_balance(GRID, [grace()], [land(by_month(SOIL_MM) * is_land)])
    np.testing.assert_allclose(storage.gws.sel(lat=4.25, lon=3.75), GWS_MM, atol=0.01)
    assert storage.tws.sel(lon=slice(4.5, 9)).isnull().all() and storage.pixels_without_data == 18


def test_snow_piling_up_on_a_glacier_is_not_taken_for_groundwater_loss(grace, land):
    snow_mm = by_month(5000 + 100 * STEP) * (AXIS == 4.25)
    storage, _ = water_balance(GRID, [grace()], [land(SWE_inst=snow_mm)])
    np.testing.assert_allclose(centre(storage.gws), GWS_MM, atol=0.01)


def test_records_that_do_not_overlap_are_refused(grace, land):
    with pytest.raises(InputError, match="share no month.*2015-01/2016-01"):
        water_balance(GRID, [grace()], [land(400.0, months("2015", "2016"))])


def test_reservoir_table_is_spread_over_the_region(tmp_path, grace, land):
    volume_km3 = 20 + 0.5 * GWS_MM * GRID.area_km2.values[GRID.inside].sum() / 1e6
    table = pd.DataFrame({"Month": MONTHS.strftime("%Y-%m"), "Storage_km3": volume_km3})
    table.drop(3).to_csv(tmp_path / "r.csv", sep=";", index=False)
    soil = land()
    storage, _ = water_balance(
        GRID, [grace()], [soil], {"reservoirs": read_store(str(tmp_path / "r.csv"), GRID, soil)}
    )
    np.testing.assert_allclose(centre(storage.gws), 0.5 * GWS_MM, atol=0.01)
    assert "reservoirs" not in storage.still_in_gws and np.flatnonzero(centre(storage.filled)).tolist() == [3]


def test_small_lake_keeps_its_volume_at_the_mascons_footprint(tmp_path, grace, land):
    axis, days = cells(4.1, 4.4, 0.1), (MONTHS - pd.Timestamp("2003")).days
    fields = {
        "level": (by_month(GWS_MM / 10), {"units": "m"})
    }  # a hundredth of the mascon, 100 times as deep
    path = write_raster(tmp_path / "lake.nc", days, axis, axis, fields, {"units": "days since 2003-01-01"})
    soil = land()
    storage, _ = water_balance(
        GRID, [grace(mascon_ID=MASCONS)], [soil], {"lakes": read_store(path, GRID, soil)}
    )
    np.testing.assert_allclose(centre(storage.lakes), GWS_MM, rtol=0.005)


def test_seasonal_spline_has_a_third_of_the_cubic_splines_error_on_the_yellow_river(shared):
    data = shared / "cases/yellow-river/data"
    grid = region_grid(read_shapes(str(data / "outline.geojson")), 0.25)
    inputs = [read_grace([str(data / "grace.nc")], grid)], [read_land([str(data / "gldas.nc")], grid)]
    storage, _ = water_balance(grid, *inputs)
    assert storage.filled.any(("lat", "lon")).sum() == 33
    rmse_mm = score_gap_filling(storage).query("gap_months == 11").set_index("method").rmse_mm
    assert rmse_mm.seasonal_spline < rmse_mm.cubic_spline / 3
