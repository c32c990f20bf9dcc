import numpy as np
import pytest
from planted import TIME, planted_basin, prepare

from phreatic.config.reconstruct import Reconstruct
from phreatic.errors import InputError
from phreatic.reconstruct.step1_predictors import build_predictors


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"retrieval": ("1999-01", "2017-12")}, r"reconstruct.retrieval .* tws \(2002-04 to 2022-12\)"),
        ({"retrieval": ("2003-01", "2023-06")}, "reconstruct.retrieval"),
        ({"training": ("2020-01", "2024-12")}, "reconstruct.training .* outside the data"),
        ({"changes": ("2001-01", "2020-01")}, "2001-01 is not among the months"),
        ({"training": ("2021-06", "2022-12")}, "span 19 months"),
    ],
)
def test_bad_periods_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        prepare(*planted_basin(), **settings)


def test_no_well_in_the_region():
    region, drivers, monthly = planted_basin()
    with pytest.raises(InputError, match="0 wells lie in the region"):
        prepare(region, drivers, monthly.assign_coords(lon=monthly.lon + 40))


def test_no_reading_in_the_training_period():
    region, drivers, monthly = planted_basin()
    with pytest.raises(InputError, match="30 wells lie in the region, and 0 of them"):
        prepare(region, drivers, monthly.sel(time=slice("2010")))


def test_a_missing_predictor_is_named():
    with pytest.raises(InputError, match="hold no rain"):
        build_predictors(planted_basin()[1], ["tws", "rain"], TIME)


def test_validation_hides_the_earliest_months_and_whole_wells():
    fits = prepare(*planted_basin()).fits
    seen = fits["seen"].sel(fit="validation")
    assert not seen.sel(time=slice("2019")).any()
    np.testing.assert_array_equal(seen.sel(time=slice("2020", None)).all("time"), fits["fold"] != 0)
    assert fits["seen"].sel(fit="paper").all("well").values.tolist() == [True] * 48 + [False] * 12
    assert set(fits["fold"].values) == set(range(5))


def test_pixels_far_from_wells_are_masked_unless_asked_for():
    region, drivers, monthly = planted_basin()
    western = monthly.isel(well=(monthly.lon < 11.2).values)
    near, every = (
        prepare(region, drivers, western, max_distance_km=km).fits["pixels"][0] for km in (30, None)
    )
    assert not near.sel(lon=slice(11.7, None)).any()
    np.testing.assert_array_equal(every, region["inside"])


def test_a_gap_in_a_driver_shifts_no_month_and_is_never_estimated():
    region, drivers, monthly = planted_basin()
    gappy = drivers.assign(gws=drivers["gws"].where(~drivers.time.dt.year.isin([2010, 2011])))
    predictors = prepare(
        region, gappy, monthly, predictors=["gws"], retrieval=("2003-01", "2009-12")
    ).predictors
    value = predictors["value"].sel(predictor="gws")
    known = gappy["gws"].dropna("time")
    np.testing.assert_allclose(value.sel(time=known.time), known, rtol=1e-6)
    assert value.notnull().all()
    with pytest.raises(InputError, match=r"gws \(2002-04 to 2009-12, 2012-01 to 2022-12\)"):
        prepare(region, gappy, monthly, predictors=["gws"])


def test_a_short_record_gets_one_year_of_spin_up():
    drivers = planted_basin()[1]
    drivers["gws"] = drivers["gws"].where(drivers.time.dt.year >= 2014)
    value = build_predictors(drivers, ["gws"], TIME)["value"]
    np.testing.assert_array_equal(value.sel(time=slice("2013")), value.sel(time="2014"))


def test_names_count_once_in_any_case():
    settings = Reconstruct(interpolation=["idw", "IDW"], predictors=["TWS", "Pumping"])
    assert (settings.interpolation, settings.own_drivers) == (["idw"], ["Pumping"])
