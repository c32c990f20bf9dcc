"""Networks and climates unlike the usual: sparse, growing, dry or dead."""

import numpy as np
import pytest
import xarray as xr
from planted import TIME, against_truth, planted_basin, reconstruct


def retrieval_scores(results):
    return results.scores.query("selected and test == 'retrieval_at_wells'").iloc[0]


def test_one_flood_in_a_dry_basin_throws_no_level_off():
    region, drivers, monthly = planted_basin()
    drainage_mm = np.random.default_rng(0).exponential(0.01, len(TIME)) + 30 * (TIME == "2011-02")
    drivers["drainage"] = 0 * drivers["tws"] + xr.DataArray(drainage_mm, dims="time")
    results = reconstruct(region, drivers, monthly, predictors=["tws", "drainage"])
    assert retrieval_scores(results)["skill"] > 0.65


def test_a_stuck_well_does_not_flatten_the_pixels_around_it():
    region, drivers, monthly = planted_basin()
    without = reconstruct(region, drivers, monthly.isel(well=slice(3, None))).levels
    monthly[:, :3] = -5
    stuck = reconstruct(region, drivers, monthly).levels
    kept = stuck["level_anomaly"].std("time") / without["level_anomaly"].std("time")
    assert kept.quantile(0.1) > 0.3


@pytest.mark.parametrize("early_wells", [0, 1])
def test_distance_in_time_counts_from_the_network_not_from_the_period(early_wells):
    region, drivers, monthly = planted_basin()
    year, early = monthly.time.dt.year, xr.DataArray(np.arange(30) < early_wells, dims="well")
    monthly = monthly.where((year >= 2018) | (year == 2008) | early)
    periods = {"training": ("2012-01", "2022-12"), "retrieval": ("2003-01", "2011-12")}
    levels = reconstruct(region, drivers, monthly, **periods).levels
    assert set(levels.time.dt.year[levels["validated"]].values) == {2008, *range(2016, 2023)}
    width_m = (levels["level_anomaly_upper"] - levels["level_anomaly_lower"]).mean(["lat", "lon"])
    assert width_m.sel(time="2013").mean() > width_m.sel(time="2020").mean()


def test_four_yearly_readings_are_enough():
    region, drivers, monthly = planted_basin()
    monthly = monthly.where(monthly.time.dt.month == 4)
    results = reconstruct(region, drivers, monthly, training=("2019-01", "2022-12"))
    assert results.scores.query("selected and test == 'hidden_months'")["readings"].item() == 30


def test_one_well_may_outlast_the_network():
    region, drivers, monthly = planted_basin()
    monthly[TIME.year > 2015, 1:] = np.nan
    results = reconstruct(
        region, drivers, monthly, training=("2012-01", "2022-12"), retrieval=("2003-01", "2011-12")
    )
    assert retrieval_scores(results)["skill"] > 0.65


def test_wells_in_one_pixel_give_every_layer():
    region, drivers, monthly = planted_basin()
    monthly = monthly.assign_coords(lon=11.01 + monthly.lon % 0.2, lat=46.01 + monthly.lat % 0.2)
    levels = reconstruct(region, drivers, monthly, interpolation="kriging").levels
    assert levels.notnull().where(region["inside"], True).to_dataarray().all()


def test_calendar_months_never_read_are_flagged_and_get_wider_intervals():
    region, drivers, monthly = planted_basin()
    results = reconstruct(region, drivers, monthly.where(monthly.time.dt.month.isin([4, 10])))
    levels = results.levels.sel(time="2020")
    assert levels.time.dt.month[levels["season_read"]].values.tolist() == [4, 10]
    assert "read in Jan, Feb, Mar, May," in levels.attrs["verdict"]
    wells = results.well_levels.astype({"month": str}).query("'2020' < month < '2021'")
    width_m = (wells["upper_m"] - wells["lower_m"]).groupby(wells["month"]).mean().to_numpy()
    assert min(width_m[[0, 6]]) > 1.5 * max(width_m[[3, 9]])


@pytest.mark.parametrize("surveyed", [1, 30])
def test_an_early_survey_long_before_the_network_began(surveyed):
    region, drivers, monthly = planted_basin()
    survey = (TIME == "2005-04")[:, None] & (np.arange(30) < surveyed)
    monthly = monthly.where(survey | (TIME.year >= 2019)[:, None])
    periods = {"training": ("2005-01", "2022-12"), "retrieval": ("2003-01", "2004-12")}
    results = reconstruct(region, drivers, monthly, **periods)
    assert results.by_year["years_before_training"].max() > 13


@pytest.mark.parametrize("months", [3, 12])
def test_intervals_hold_at_wells_read_only_briefly(months):
    region, drivers, monthly = planted_basin()
    seen = monthly.copy()
    seen[:-60] = seen[:-months, ::2] = np.nan
    brief = against_truth(reconstruct(region, drivers, seen), monthly[:, ::2])
    assert brief["truth_m"].between(brief["lower_m"], brief["upper_m"]).mean() > 0.83
