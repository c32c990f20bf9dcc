import numpy as np
import pytest
import xarray as xr
from planted import TIME, planted_basin, prepare, reconstruct

from phreatic.reconstruct.answer import select_answer
from phreatic.reconstruct.publication import publish
from phreatic.reconstruct.well_models import reconstruct_from_wells


@pytest.fixture(scope="module")
def results():
    return reconstruct(*planted_basin())


def selected_scores(results):
    return results["scores"].query("selected").set_index("test")


def trend_mm_per_month(results):
    series_m = results["series"]["anomaly_m"]
    return 1000 * np.polyfit(np.arange(len(series_m)), series_m, 1)[0]


def test_the_planted_link_is_found_and_scored_in_earlier_years(results):
    assert results["levels"].attrs["beats_climatology"] == 1
    scores = selected_scores(results)
    assert scores.loc["retrieval_at_wells", "skill"] > 0.75
    assert scores.filter(like="hidden", axis=0)["coverage"].between(0.85, 0.95).all()
    assert scores.loc["retrieval", "readings"] == 30 * 180


def test_intervals_hold_in_earlier_years_over_many_basins():
    # The wells of one basin share their errors, so one basin's coverage is nearly one draw.
    runs = (reconstruct(*planted_basin(seed)) for seed in range(6))
    assert 0.87 < np.mean([selected_scores(run).loc["retrieval", "coverage"] for run in runs]) < 0.96


def test_scores_agree_with_the_published_table(results):
    table = results["well_levels"].query("month < '2018'")
    score = selected_scores(results).loc["retrieval_at_wells"]
    assert score["rmse_m"] == pytest.approx(np.sqrt(((table.anomaly_m - table.observed_m) ** 2).mean()))
    assert score["coverage"] == pytest.approx(table.observed_m.between(table.lower_m, table.upper_m).mean())


def test_anomalies_heads_and_depths(results):
    training = results["levels"]["level_anomaly"].sel(time=slice("2018", None))
    assert np.nanmax(np.abs(training.mean("time"))) < 1e-5
    table = results["well_levels"]
    np.testing.assert_allclose(table.head_m + table.depth_m, 100)
    true_depth_m = -planted_basin()[2]["level_m"].sel(time=slice("2003", None)).T.values.ravel()
    np.testing.assert_allclose(table.depth_m + table.anomaly_m - table.observed_m, true_depth_m, atol=1e-4)


def test_intervals_widen_back_in_time_and_away_from_wells():
    region, drivers, monthly = planted_basin(wells=60)
    levels = reconstruct(region, drivers, monthly.isel(well=(monthly.lon < 11.3).values))["levels"]
    width_m = levels["level_anomaly_upper"] - levels["level_anomaly_lower"]
    assert (width_m.sel(time=slice("2017")).mean(["lat", "lon"]).diff("time") < 0).all()
    assert width_m.sel(lon=12.375).mean() > width_m.sel(lon=11.625).mean() > width_m.sel(lon=10.875).mean()


def test_readings_outside_training_change_nothing_fitted(results):
    region, drivers, monthly = planted_basin()
    monthly["level_m"][TIME.year < 2018] += np.random.default_rng(1).normal(
        1000, 50, ((TIME.year < 2018).sum(), 30)
    )
    changed = reconstruct(region, drivers, monthly)
    xr.testing.assert_equal(changed["levels"], results["levels"])
    assert (
        changed["well_levels"]
        .drop(columns="observed_m")
        .equals(results["well_levels"].drop(columns="observed_m"))
    )
    assert selected_scores(changed).loc["retrieval", "rmse_m"] > 100


@pytest.mark.parametrize("method", ["idw", "kriging"])
def test_a_fold_sees_neither_its_hidden_months_nor_its_hidden_wells(method):
    region, drivers, monthly = planted_basin()
    before = reconstruct(region, drivers, monthly, method)["models"]
    hidden_wells = prepare(region, drivers, monthly)["fits"]["fold"].values == 0
    hidden = (TIME.year < 2020)[:, None] | hidden_wells
    monthly["level_m"] += hidden * np.random.default_rng(1).normal(1000, 50, hidden.shape)
    # The first fold judges the hidden months of the wells that it sees, and the wells that it hides.
    first_fold = np.array([~hidden_wells, ~hidden_wells, hidden_wells])
    for name, after in reconstruct(region, drivers, monthly, method)["models"].items():
        same = (after["wells"]["tested_m"] == before[name]["wells"]["tested_m"]).all("month")
        assert same.values[first_fold].all()
        assert not same.values[~first_fold].all()


def test_predictors_after_training_change_nothing_fitted():
    region, drivers, monthly = planted_basin()
    periods = {"method": "kriging", "training": ("2015-01", "2019-12"), "retrieval": ("2010-01", "2022-12")}
    before, after = (
        reconstruct(region, drivers + shift * (drivers.time.dt.year > 2019), monthly, **periods)["levels"]
        for shift in (0, 1000)
    )
    np.testing.assert_array_equal(*(x["level_anomaly"].sel(time=slice("2019")) for x in (before, after)))
    assert after["extrapolated"].sel(time="2021").where(region["inside"], True).all()
    assert not after["extrapolated"].sel(time=slice("2015", "2019")).any()


def test_years_beyond_any_test_are_unvalidated():
    region, drivers, monthly = planted_basin()
    monthly = monthly.where((monthly.time.dt.year >= 2018) | (monthly.time.dt.year == 2010))
    validated = reconstruct(region, drivers, monthly)["levels"]["validated"]
    assert set(validated.time.dt.year[validated].values) == {2010, *range(2016, 2023)}


@pytest.mark.parametrize("seed", range(3))
def test_unrelated_storage_gives_climatology_and_says_so(seed):
    results = reconstruct(*planted_basin(seed, gain_m_per_mm=0, ice_mm_per_month=1))
    assert results["levels"].attrs["beats_climatology"] == 0
    assert "No model beat climatology" in results["levels"].attrs["verdict"]
    assert abs(trend_mm_per_month(results)) < 0.2


@pytest.mark.parametrize("seed", range(3))
def test_a_trend_counts_only_as_far_as_the_wells_share_it(seed):
    shared = reconstruct(*planted_basin(seed, decline_mm_per_month=1.5))
    assert trend_mm_per_month(shared) == pytest.approx(-15, rel=0.15)
    assert abs(trend_mm_per_month(reconstruct(*planted_basin(seed, ice_mm_per_month=1.5)))) < 3


def test_wells_that_join_late_leave_no_step():
    region, drivers, monthly = planted_basin(decline_mm_per_month=3)
    monthly = monthly.sel(time=slice("2018", None))
    complete = reconstruct(region, drivers, monthly)["series"]
    monthly["level_m"][:30, ::2] = np.nan
    joining = reconstruct(region, drivers, monthly)["series"]
    for column in ("anomaly_m", "wells_m"):
        # Each well's own mean as its datum would leave a step of 0.22 m.
        change_m = (joining[column] - complete[column]).to_numpy()[-60:]
        assert abs(change_m[30:36].mean() - change_m[24:30].mean()) < 0.07


def test_a_region_across_the_date_line_gives_the_same_levels(results):
    moved = reconstruct(*planted_basin(west=178.5))["levels"]
    np.testing.assert_allclose(moved["level_anomaly"], results["levels"]["level_anomaly"], atol=0.05)


@pytest.mark.parametrize("wells", [4, 7])
@pytest.mark.parametrize("method", ["idw", "kriging"])
def test_a_handful_of_wells_is_enough(wells, method):
    region, drivers, monthly = planted_basin(wells=wells)
    results = reconstruct(region, drivers, monthly, method)
    assert results["levels"]["level_anomaly_upper"].notnull().where(region["inside"], True).all()
    assert selected_scores(results).loc["retrieval", "skill"] > 0.5


def test_a_network_and_its_blend_can_be_published():
    region, drivers, monthly = planted_basin()
    inputs = prepare(region, drivers, monthly)
    pooled, seasonal = (
        reconstruct_from_wells(name, ["idw"], **inputs)["idw"] for name in ("pooled", "climatology")
    )
    # Stand-ins with a network's files, one too strong and one too weak, so that their mean is best.
    gains = {"idw/lstm": 1.5, "kriging/transformer": 0.5}
    levels = {name: gain * pooled["levels"] for name, gain in gains.items()}
    outputs = {name: gain * pooled["fits"] for name, gain in gains.items()}
    levels["idw/climatology"], outputs["idw/climatology"] = seasonal["levels"], seasonal["wells"]
    answer, validation = select_answer(levels, outputs, inputs["fits"], inputs["predictors"])
    results = publish(answer, validation, monthly, region=region, **inputs)
    assert set(results["levels"].attrs["model"].split("+")) == {"lstm", "transformer"}
    xr.testing.assert_allclose(
        results["levels"]["level_anomaly"], pooled["levels"]["level_anomaly"], atol=1e-5
    )
    assert results["well_levels"].notnull().all(axis=None)
    assert selected_scores(results)["coverage"].between(0.75, 0.97).all()
