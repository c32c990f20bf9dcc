import numpy as np
import pandas as pd
import pytest
import xarray as xr
from planted import TIME, against_truth, fit, planted_basin, prepare, reconstruct, since_training

import phreatic
from phreatic.reconstruct.chain import ModelMaps, choose_model, fit_baselines, fit_pooled
from phreatic.reconstruct.holdouts import plan_trials
from phreatic.reconstruct.step7_publish import publish


@pytest.fixture(scope="module")
def model():
    region, drivers, level_m = planted_basin()
    return fit(region, drivers, since_training(level_m))


@pytest.fixture(scope="module")
def results(model):
    return publish(model, [("2005-03", "2020-03")], pd.DataFrame())


def selected_scores(results):
    return results.scores.query("selected").set_index("test")


def widths_m(results):
    return results.levels.level_anomaly_upper - results.levels.level_anomaly_lower


def test_the_planted_link_is_found_in_earlier_years(results):
    assert results.levels.attrs["beats_climatology"] == 1
    assert selected_scores(results)["coverage"].between(0.8, 0.96).all()
    assert set(results.scores["model"]) >= {
        "climatology",
        "pooled_climatology",
        "regression",
        "straight_line",
    }
    table = against_truth(results, planted_basin()[2])
    assert (table["anomaly_m"] - table["truth_m"]).std() < 0.18  # the wells' own noise is 0.15 m


def test_intervals_hold_and_no_trend_is_found_in_many_basins_without_one():
    # The wells of one basin share their errors, so one basin's coverage is nearly one draw.
    covered = []
    for region, drivers, level_m in map(planted_basin, range(4)):
        published = reconstruct(region, drivers, since_training(level_m))
        assert published.trend_table["p_value"].iloc[0] > 0.05
        assert not (published.trend_maps["level_significant"] == 1).any()
        table = against_truth(published, level_m)
        covered.append(table["truth_m"].between(table["lower_m"], table["upper_m"]).mean())
    assert 0.87 < np.mean(covered) < 0.98


def test_anomalies_heads_and_depths(results):
    assert np.nanmax(np.abs(results.levels.level_anomaly.sel(time=slice("2018", None)).mean("time"))) < 1e-5
    table = against_truth(results, planted_basin()[2], slice("2018", None))
    np.testing.assert_allclose(table["head_m"] + table["depth_m"], 100)
    np.testing.assert_allclose(table["observed_m"], table["truth_m"], atol=1e-6)


def test_intervals_are_narrow_at_readings_and_widen_away_from_them(results):
    table = results.well_levels.assign(width_m=lambda rows: rows["upper_m"] - rows["lower_m"])
    by_year_m = table.groupby(table["month"].astype(str).str[:4])["width_m"].mean()
    assert 3 * by_year_m["2020"] < by_year_m["2017"] < by_year_m["2003"]


def test_trends_series_and_changes_come_from_one_distribution(model, results):
    levels, trend = model.levels(), results.trend_table.iloc[0]
    expected = levels.areas.trend().loc["region"] * 1000 / 12
    np.testing.assert_allclose(
        trend.filter(regex="^(trend|lower|upper)_mm").astype(float), expected, atol=2e-3
    )
    series = results.series.set_index("month")
    change = results.change_table.iloc[0]
    assert change["change_m"] == pytest.approx(
        series["anomaly_m"]["2020-03"] - series["anomaly_m"]["2005-03"]
    )
    truth_m = planted_basin()[2].mean("well")
    assert (
        change["lower_m"]
        < truth_m.sel(time="2020-03-01") - truth_m.sel(time="2005-03-01")
        < change["upper_m"]
    )
    assert (series["upper_m"] - series["lower_m"]).mean() < widths_m(results).mean()


def test_a_saved_model_gives_the_same_levels_and_answers_other_drivers(model, tmp_path):
    model.save(tmp_path / "model")
    again, before = phreatic.load(tmp_path / "model"), model.levels()
    np.testing.assert_array_equal(again.levels().grid.quantiles_m, before.grid.quantiles_m)
    drivers = planted_basin()[1]
    drier = again.levels(drivers - 50 * (drivers.time.dt.year >= 2015))
    fall_m = (drier.areas.median - before.areas.median)["region"]
    assert fall_m["2020"].mean() == pytest.approx(-0.5, rel=0.25)
    assert abs(fall_m[:"2013"]).max() < 0.05


def test_no_test_sees_the_readings_that_it_scores():
    region, drivers, level_m = planted_basin(wells=16)
    plan = prepare(region, drivers, level_m[96:], retrieval=("2010-04", "2017-12"))
    trials, before = (
        plan_trials(plan),
        fit_pooled(plan)[0].validated.candidates + fit_baselines(plan).validated.candidates,
    )
    for trial in trials.each:
        holdout, changed = (
            trial.holdout,
            prepare(region, drivers, level_m[96:], retrieval=("2010-04", "2017-12")),
        )
        first_fit = holdout.fit_of_well[holdout.well] == 0
        rows, wells = holdout.row[first_fit] + holdout.months.start, holdout.well[first_fit]
        changed.wells.level_m.values[rows, wells] += np.random.default_rng(0).normal(3, 1, len(rows))
        after = fit_pooled(changed)[0].validated.candidates + fit_baselines(changed).validated.candidates
        for old, new in zip(before, after, strict=True):
            for test in trial.tests:
                np.testing.assert_array_equal(
                    old.estimate_m[test][first_fit], new.estimate_m[test][first_fit]
                )
        other = trials.some_wells if trial is trials.retrieval else trials.retrieval
        if trial is not trials.some_wells:
            assert not np.allclose(before[0].estimate_m[other.at_wells], after[0].estimate_m[other.at_wells])


def test_years_beyond_any_test_are_unvalidated():
    region, drivers, level_m = planted_basin()
    level_m = level_m.where((level_m.time.dt.year >= 2018) | (level_m.time.dt.year == 2010))
    validated = reconstruct(region, drivers, level_m).levels.validated
    assert set(validated.time.dt.year[validated].values) == {2010, *range(2016, 2023)}


def test_unrelated_storage_gives_no_trend_rather_than_zero():
    basins = (planted_basin(seed, gain_m_per_mm=0, ice_mm_per_month=1) for seed in range(3))
    runs = [reconstruct(region, drivers, since_training(level_m)) for region, drivers, level_m in basins]
    assert not any(run.trend_maps["level_significant"].any() for run in runs)
    without_skill = [run for run in runs if not run.levels.attrs["beats_climatology"]]
    assert len(without_skill) >= 2  # chance lends a model a little skill now and then
    for run in without_skill:
        assert "No model beat climatology" in run.levels.attrs["verdict"]
        assert run.trend_table["trend_mm_per_month"].isna().all()
        assert run.trend_maps["level_trend"].isnull().all()
        assert run.series["anomaly_m"][:12].mean() == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_a_trend_of_storage_counts_only_as_far_as_the_wells_share_it(seed):
    def trend_mm_per_month(**planted):
        region, drivers, level_m = planted_basin(seed, **planted)
        found = reconstruct(region, drivers, since_training(level_m)).trend_table["trend_mm_per_month"].item()
        return found - 1000 * np.polyfit(np.arange(240), level_m[9:].mean("well"), 1)[0]

    assert abs(trend_mm_per_month(decline_mm_per_month=1.5)) < 3  # of 15
    assert abs(trend_mm_per_month(ice_mm_per_month=1.5)) < 3


def test_wells_that_join_late_leave_no_step():
    region, drivers, level_m = planted_basin(decline_mm_per_month=3)
    level_m = since_training(level_m)
    complete = reconstruct(region, drivers, level_m).series
    level_m[:30, ::2] = np.nan
    joining = reconstruct(region, drivers, level_m).series
    for column in ("anomaly_m", "wells_m"):
        # Each well's own mean as its datum would leave a step of 0.22 m.
        change_m = (joining[column] - complete[column]).to_numpy()[-60:]
        assert abs(change_m[30:36].mean() - change_m[24:30].mean()) < 0.07


def test_a_region_across_the_date_line_gives_the_same_levels(results):
    region, drivers, level_m = planted_basin(west=178.5)
    moved = reconstruct(region, drivers, since_training(level_m)).levels
    np.testing.assert_allclose(moved.level_anomaly, results.levels.level_anomaly, atol=0.1)


@pytest.mark.parametrize("wells", [4, 7])
@pytest.mark.parametrize("method", ["idw", "kriging"])
def test_a_handful_of_wells_is_enough(wells, method):
    region, drivers, level_m = planted_basin(wells=wells)
    results = reconstruct(region, drivers, level_m[120:], interpolation=method)
    assert results.levels.level_anomaly_upper.notnull().where(region.inside, True).all()
    assert selected_scores(results).loc["retrieval", "skill"] > 0.5


def test_a_network_and_its_blend_can_be_published():
    plan = prepare(*planted_basin())
    pooled, spacetime = fit_pooled(plan)
    maps = next(pooled.maps)
    # Stand-ins with a network's maps, one too strong and one too weak, so that their mean is best.
    gains = {"lstm": 1.5, "transformer": 0.5}
    networks = [
        ModelMaps("idw", name, gain * maps.levels_m, gain * maps.fits_m) for name, gain in gains.items()
    ]
    model = choose_model(plan, spacetime, [pooled.validated], list(gains), networks)
    results = publish(model, [], pd.DataFrame())
    assert set(results.levels.attrs["model"].split("+")) == {"lstm", "transformer"}
    xr.testing.assert_allclose(results.levels.level_anomaly, maps.levels_m, atol=1e-5)
    assert results.well_levels.notnull().all(axis=None)
    assert selected_scores(results)["coverage"].between(0.75, 1).all()
    with pytest.raises(phreatic.InputError, match="only the workflow"):
        model.levels(months=(str(TIME[0].date()), "2003-01"))


def test_coverage_counts_only_the_wells_whose_intervals_were_worked_out(results, monkeypatch):
    monkeypatch.setattr("phreatic.reconstruct.step4_validate.ENOUGH_WELLS", 10)
    region, drivers, level_m = planted_basin()
    as_a_large_network = selected_scores(reconstruct(region, drivers, since_training(level_m)))
    assert as_a_large_network["coverage"]["hidden_wells"] == pytest.approx(
        selected_scores(results)["coverage"]["hidden_wells"], abs=0.1
    )
