"""Declines that GRACE does not show. These floors fail when accuracy on planted basins drops."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from planted import TIME, against_truth, fit, planted_basin, prepare, reconstruct, since_training, wander

import phreatic
from phreatic.evaluation.measured_trends import area_trends
from phreatic.reconstruct.step7_publish import publish
from phreatic.sources.grid import region_grid

YEARS = xr.DataArray(np.arange(len(TIME)) / 12, {"time": TIME})


def pumped_basin(seed=0, wells=60):
    """Pumping lowers the east by 0.8 m a year and the west hardly at all."""
    region, drivers, level_m = planted_basin(seed, wells)
    rate = 0.4 * (level_m.lon - 10.5) * np.random.default_rng(seed).lognormal(0, 0.15, wells)
    return region, drivers, (level_m - rate * YEARS).rename("level_m"), -rate


def error_m(results, level_m):
    table = against_truth(results, level_m)
    return np.sqrt(np.mean((table["anomaly_m"] - table["truth_m"]) ** 2))


@pytest.mark.parametrize("seed", range(2))
def test_five_falling_years_give_the_decline_and_its_map(seed):
    region, drivers, level_m, rate = pumped_basin(seed)
    results = reconstruct(region, drivers, since_training(level_m))
    trend = results.trend_table.iloc[0]
    assert trend["trend_mm_per_month"] == pytest.approx(-400 / 12, rel=0.15)
    assert trend["lower_mm_per_month"] < -400 / 12 < trend["upper_mm_per_month"] < -15
    at_wells = results.trend_maps["level_trend"].sel(lon=level_m.lon, lat=level_m.lat, method="nearest")
    assert np.corrcoef(at_wells, rate)[0, 1] > 0.95
    assert error_m(results, level_m) < 0.9


def test_a_fifth_of_the_wells_read_throughout_correct_the_others():
    region, drivers, level_m, rate = pumped_basin()
    level_m = level_m - rate * (YEARS - 13).clip(0)  # the pumps stopped in 2015
    seen_m = level_m.where((level_m.time.dt.year >= 2018) | (xr.DataArray(np.arange(60), dims="well") < 12))
    results = reconstruct(region, drivers, seen_m)
    assert (
        error_m(results, level_m[:, 12:])
        < 1.25
        < 2.5
        < error_m(reconstruct(region, drivers, since_training(level_m)), level_m)
    )
    scores = results.scores.query("selected").set_index("test")
    assert (
        scores.loc["hidden_early_years_at_wells", "skill"]
        > 0.8
        > 0.3
        > scores.loc["retrieval_at_wells", "skill"]
    )


def test_intervals_widen_away_from_the_wells():
    region, drivers, level_m, _ = pumped_basin()

    def width_m(wells):
        levels = reconstruct(region, drivers, since_training(level_m)[:, wells]).levels
        return (levels.level_anomaly_upper - levels.level_anomaly_lower).mean(["time", "lat"])

    from_the_east, from_all = width_m(level_m.lon > 11.7), width_m(slice(None))
    west, east = {"lon": slice(10.5, 11.25)}, {"lon": slice(11.75, 12.25)}
    assert from_the_east.sel(west).mean() > 1.5 * from_all.sel(west).mean()
    assert from_the_east.sel(west).mean() > from_the_east.sel(east).mean()


def test_without_periods_every_month_is_estimated_about_its_own_mean():
    region, drivers, level_m, _ = pumped_basin()
    levels = reconstruct(region, drivers, level_m[100::3], training=None, retrieval=None).levels
    assert levels.indexes["time"].equals(TIME)
    assert np.nanmax(np.abs(levels.level_anomaly.mean("time"))) < 1e-4


def test_readings_alone_reach_the_years_before_grace():
    region, drivers, level_m, _ = pumped_basin(wells=20)
    old_m = level_m[::6].assign_coords(time=TIME[::6] - pd.DateOffset(years=40))
    model = fit(
        region, drivers, old_m, training=None, retrieval=("1963-01", "1981-12"), predictors=["season"]
    )
    assert model.levels().trends["trend_mm_per_month"].item() == pytest.approx(-400 / 12, rel=0.15)


def test_the_users_pumping_is_a_predictor():
    region, drivers, level_m = planted_basin()
    pumping = 100 + 30 * wander(np.random.default_rng(1), len(TIME), 0.9)
    level_m = level_m - xr.DataArray(pumping / 30, dims="time")
    weather = phreatic.Weather.of(pd.DataFrame({"pumping": pumping}, TIME))
    without = reconstruct(region, drivers, since_training(level_m))
    model = fit(region, drivers, since_training(level_m), weather=weather, predictors=["tws", "pumping"])
    assert error_m(publish(model, [], pd.DataFrame()), level_m) < 0.25 < 0.7 < error_m(without, level_m)
    rise_m = model.levels(weather=weather.scaled(pumping=0.7)).areas.median - model.levels().areas.median
    assert rise_m["region"].mean() == pytest.approx(1, rel=0.25)
    with pytest.raises(phreatic.InputError, match="holds no pumpage"):
        prepare(region, drivers, level_m, weather, predictors=["tws", "pumpage"])
    with pytest.raises(phreatic.InputError, match=r"pumping \(2010-01 to 2022-12\)"):
        prepare(region, drivers, level_m, weather.between("2010", "2023"), predictors=["tws", "pumping"])


def test_a_valley_keeps_its_decline_to_itself_and_one_without_wells_stays_blank():
    _, drivers, level_m = planted_basin(wells=60)
    boxes = [
        shapely.box(10.5, 45.5, 11.2, 47),
        shapely.box(11.3, 45.5, 12, 47),
        shapely.box(12.3, 45.5, 12.5, 47),
    ]
    shapes = gpd.GeoDataFrame({"name": ["region"]}, geometry=[shapely.MultiPolygon(boxes)], crs=4326)
    region = region_grid(shapes, 0.25)
    # The steady valley's wells are all on its far side, so its near side is closer to the falling wells.
    level_m = level_m[:, (level_m.lon < 11.2) | (abs(level_m.lon - 11.87) < 0.13)]
    level_m = level_m - 0.5 * YEARS * (level_m.lon < 11.2)
    trend = reconstruct(region, drivers, level_m[::3]).trend_maps["level_trend"]
    assert trend.sel(lon=11.125).mean() == pytest.approx(-500 / 12, rel=0.2)
    assert abs(trend.sel(lon=11.375)).max() < 8
    assert trend.sel(lon=12.375).isnull().all()


def test_wells_that_fall_while_grace_rises_are_said_to_first():
    region, drivers, level_m, _ = pumped_basin(wells=20)
    model = fit(region, drivers, level_m[::3])
    rising = area_trends(-level_m, region).assign(quantity="gws")
    verdict = publish(model, [], pd.concat([rising, area_trends(level_m, region)])).levels.attrs["verdict"]
    assert verdict.startswith("The wells and GRACE disagree: levels fell")
