"""One well, or part of one, that was written another way than the rest."""

import numpy as np
import pandas as pd
import pytest
from rain_fed import as_wells, decided, depths_m, sites_of

import phreatic
from phreatic.wells.hindsight.chain import screen_with_hindsight
from phreatic.wells.weekly import screened_weeks


@pytest.fixture
def screened(tmp_path):
    def screened(table, measure, sites):
        table.to_csv(tmp_path / "levels.csv")
        sites.to_csv(tmp_path / "sites.csv", index=False)
        wells = phreatic.read_wells(
            tmp_path / "levels.csv", tmp_path / "sites.csv", measure=measure, unit="m"
        )
        return screen_with_hindsight(wells)

    return screened


def study(measure, elevations, wells=12):
    depths = depths_m(wells, 30)
    sites = sites_of(depths)
    table = depths if measure == "depth" else (sites["elevation"].to_numpy() - depths).round(2)
    return table, measure, sites if elevations else sites.drop(columns="elevation")


@pytest.mark.parametrize(
    ("measure", "elevations", "times"),
    [
        ("depth", True, 100),
        ("depth", False, 100),
        ("depth", False, 1000),
        ("head", True, 100),
        ("head", True, 1 / 0.3048),
        ("head", False, 1 / 0.3048),
    ],
)
@pytest.mark.parametrize("wrong", [["W03"], ["W03", "W09"]])
def test_a_well_in_another_unit_is_set_aside(screened, measure, elevations, times, wrong):
    table, *rest = study(measure, elevations)
    clean = screened(table, *rest)
    table[wrong] = (table[wrong] * times).round(2)
    wells = screened(table, *rest)
    reason = "impossible level" if table.max(axis=None) > 6000 else "another unit"
    assert decided(wells) - {(well, "no readings") for well in wrong} == {(well, reason) for well in wrong}
    others = clean.readings[~clean.readings["well_id"].isin(wrong)]
    assert wells.readings.to_numpy().tolist() == others.to_numpy().tolist()


def test_a_misread_well_gets_no_forecast_unless_screening_is_off():
    depths = depths_m(6, 7)
    depths["W01"] *= 100
    wells = as_wells(depths)
    for screen in (True, False):
        weekly, decisions = screened_weeks(wells.readings, wells.sites, screen)
        assert weekly.head_m.notnull().any("time").values.tolist() == [True, not screen, *[True] * 4]
        assert decisions["reason"].tolist() == ["another unit"] * screen


def test_the_decision_names_the_unit_and_counts_the_readings(screened):
    table, *rest = study("depth", False, wells=3)
    table["W01"] = (table["W01"] * 100).round()
    [decision] = screened(table, *rest).decisions.itertuples()
    assert (decision.well_id, decision.action, decision.readings) == ("W01", "set_aside", len(table))
    assert "centimetres" in decision.detail


@pytest.mark.parametrize(
    ("measure", "elevations", "write"),
    [
        ("head", True, lambda head_m: 415 - head_m),
        ("head", False, lambda head_m: 415 - head_m),
        ("depth", True, lambda depth_m: 415 - depth_m),
        ("depth", False, lambda depth_m: 415 - depth_m),
        ("depth", False, lambda depth_m: -depth_m),
    ],
)
def test_a_well_that_is_upside_down_is_set_aside(screened, measure, elevations, write):
    table, *rest = study(measure, elevations)
    table["W03"] = write(table["W03"])
    assert decided(screened(table, *rest)) == {("W03", "upside down")}


@pytest.mark.parametrize("wells", [3, 12])
@pytest.mark.parametrize("elevations", [True, False])
@pytest.mark.parametrize(("depth_m", "times_lively"), [(60, 10), (150, 1), (75, 3.3), (-8, 1), (22, -1)])
def test_a_well_that_is_truly_deep_lively_artesian_or_out_of_step_stays(
    screened, wells, elevations, depth_m, times_lively
):
    table, *rest = study("depth", elevations, wells)
    table["W01"] = (depth_m + times_lively * (table["W01"] - table["W01"].mean())).round(2)
    assert not decided(screened(table, *rest))


@pytest.mark.parametrize("elevation_m", [0, 120, 1300])
def test_a_wrong_elevation_costs_a_head_nothing(screened, elevation_m):
    table, measure, sites = study("head", True)
    sites.loc[3, "elevation"] = elevation_m
    assert not decided(screened(table, measure, sites))


def test_a_deep_aquifer_is_not_judged_by_the_shallow_one():
    depths = depths_m(12, 30) / 10
    depths.iloc[:, :3] *= 100
    assert len(decided(screen_with_hindsight(as_wells(depths)))) == 3
    assert not decided(screen_with_hindsight(as_wells(depths, aquifer=["deep"] * 3 + ["shallow"] * 9)))


@pytest.mark.parametrize(("measure", "times"), [("depth", 100), ("head", 1 / 0.3048)])
@pytest.mark.parametrize("part", [slice("2018", None), slice(None, "2012"), slice("2013", "2015")])
def test_years_in_another_unit_are_set_aside_and_move_no_other(screened, measure, times, part):
    table, *rest = study(measure, True, wells=4)
    true = screened(table, *rest).to_series()
    table.loc[part, "W00"] *= times
    wells = screened(table, *rest)
    assert decided(wells) == {("W00", "another unit")}
    pd.testing.assert_series_equal(wells.to_series(), true.drop(true[part].index))


def test_a_few_swapped_sites_are_read_the_other_way(screened):
    table, measure, sites = study("depth", True)
    swapped = sites.copy()
    swapped.loc[[2, 7], ["lon", "lat"]] = sites.loc[[2, 7], ["lat", "lon"]].to_numpy()
    swapped.loc[11, ["lon", "lat"]] = sites.loc[11, ["lon", "lat"]] = 20, 60  # truly far away
    wells = screened(table, measure, swapped)
    assert decided(wells) == {("W02", "swapped coordinates"), ("W07", "swapped coordinates")}
    np.testing.assert_allclose(wells.sites[["lon", "lat"]], sites[["lon", "lat"]])


@pytest.mark.parametrize("row", [0, 50, -1])
@pytest.mark.parametrize("years", [10, 100])
def test_a_mistyped_year_is_found_in_a_table_sorted_by_date(tmp_path, row, years):
    depths = depths_m(4, 7).loc["2015":"2019"]
    rows = depths.melt(ignore_index=False, var_name="well_id", value_name="level").reset_index()
    rows.loc[row % len(depths), "date"] -= pd.DateOffset(years=years)
    rows.merge(sites_of(depths)).sort_values("date").to_csv(tmp_path / "levels.csv", index=False)
    wells = phreatic.read_wells(tmp_path / "levels.csv", measure="depth", unit="m")
    assert decided(wells) == {("W00", "mistyped year")}
    assert len(wells.readings) == depths.size - 1
