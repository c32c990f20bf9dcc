"""What the page says, given planted results."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phreatic.report.page.account import account
from phreatic.report.page.cautions import cautions
from phreatic.report.page.methods import methods
from phreatic.report.page.prospects import prospects
from phreatic.report.page.results import Results
from phreatic.report.page.tables import model_tables
from phreatic.report.page.trust import grades
from phreatic.report.page.words import UNITS, numbers

METRIC = UNITS["metric"]
SLOPES = ["trend_mm_per_month", "lower_mm_per_month", "upper_mm_per_month"]
FELL, ROSE, UNCLEAR = (-10, -12, -8), (50, 1, 99), (-10, -22, 2)


def plant(study, quantity, slopes, first="2012-01", **more):
    rows = study.trends["quantity"] == quantity
    study.trends.loc[rows, [*SLOPES, "first_month", "last_month", *more]] = [
        *slopes,
        first,
        "2023-10",
        *more.values(),
    ]


def told(study, units=METRIC):
    said = account(study, units)
    parts = {"headline": said.headline, "conflict": said.conflict, **dict(said.paragraphs)}
    return {topic: words.replace("\u00a0", " ") for topic, words in parts.items()}


@pytest.mark.parametrize(
    ("measured", "first", "model", "headline", "leader"),
    [
        (FELL, "2012-01", UNCLEAR, "fell 0.12 m a year from 2012 to 2023", "Wells"),
        (UNCLEAR, "2012-01", FELL, "show no clear overall rise or fall from 2012 to 2023", "Wells"),
        (FELL, "2019-01", ROSE, "rose an estimated 0.60 m a year from 2012 to 2023", "Model"),
        (FELL, "2019-01", UNCLEAR, "fell 0.12 m a year from 2019 to 2023", "Wells"),
    ],
)
def test_readings_lead_where_they_span_the_period(study, measured, first, model, headline, leader):
    plant(study, "measured_level", measured, first)
    plant(study, "level", model)
    said = told(study)
    assert said["headline"] == f"Groundwater levels {headline}" and list(said)[2] == leader


def test_the_change_is_stated_apart_from_the_test_against_wandering(study):
    plant(study, "level", FELL, p_value=0.4)
    said = told(study)
    assert (
        "fell 0.12 m a year from 2012 to 2023 (90% interval 0.10 to 0.14), or 1.4 m in all" in said["Model"]
    )
    assert "too short to tell" in said["Natural?"]


def test_a_plain_fact_is_said_plainly(study):
    wells = study.wells.sites["well_id"]
    readings = pd.concat(
        pd.DataFrame({"well_id": wells, "date": pd.Timestamp(date), "level_m": level_m})
        for date, level_m in (("2012-03-05", 100.0), ("2023-03-20", 92.0), ("2023-08-01", 150.0))
    )
    plant(study, "measured_level", UNCLEAR)
    said = told(replace(study, wells=replace(study.wells, readings=readings)))["Wells"]
    assert "All 16 wells read in the same month of both years stood lower in 2023 than in 2012" in said
    assert "the mean fall was 8.0 m" in said
    readings.iloc[0, 2] = 76.0
    said = told(replace(study, wells=replace(study.wells, readings=readings)))["Wells"]
    assert "15 stood lower in 2023 than in 2012, and the mean fall of all 16 was 6.5 m" in said


def test_a_model_with_no_clear_change_is_not_said_to_fit_wells_that_fell(study):
    plant(study, "measured_level", FELL)
    plant(study, "level", UNCLEAR)
    assert "overlaps the wells' own" in told(study)["Model"]


def test_wells_without_a_trend_are_counted(study):
    study.wells.trends.loc[:4, "lower_m_per_year"] = np.nan
    assert re.search(
        "11 wells clearly fell.* At 5 other wells, the readings are too few", told(study)["Wells"]
    )


def test_a_status_simulated_long_after_the_last_reading_says_how_long(study):
    study.simulation.status[["date", "last_reading"]] = "2020-12-31", "2004-12-01"
    assert "simulated, about 16 years after the last reading" in prospects(study, METRIC)[0].text


def test_a_test_does_not_vouch_for_levels_long_after_the_last_reading(study):
    def graded(date):
        scores = study.simulation.scores.assign(test_from="1999-12-01", skill=0.5)
        status = study.simulation.status.assign(date=date, last_reading="2004-12-01")
        simulation = replace(study.simulation, scores=scores, status=status)
        return grades(Results(study.provenance, simulation=simulation), METRIC)

    levels, outlook = graded("2020-12-31")
    assert "ran for about 5 years, but the latest levels lie 16 years after" in levels.text
    assert outlook.grade == "Untested" and "about 16 years after" in outlook.text
    levels, outlook = graded("2005-03-01")
    assert "ran for" not in levels.text and "years after" not in outlook.text


def test_a_driver_of_one_well_is_not_the_cause_at_all_of_them(study):
    scores = study.simulation.scores.assign(status="explained")
    rain = pd.DataFrame({"well_id": scores["well_id"], "driver": "precipitation", "share": 0.6})
    parts = pd.concat([rain, rain[:1].assign(driver="pumping", share=0.9, mean_m=-3.0)])
    said = told(replace(study, simulation=replace(study.simulation, scores=scores, attribution=parts)))
    assert "come most from precipitation. " in said["Cause"]
    assert "On average over the years read, pumping held one well 3.0 m below" in said["Cause"]


def test_a_count_that_leaves_wells_out_says_so(study):
    study.simulation.status["percentile"] = [np.nan, *[50] * 15]
    study.simulation.status["date"] = "2023-10-31"
    assert "15 judged wells" in prospects(study, METRIC)[0].headline


def test_a_pooled_error_is_told_from_the_typical_wells(study):
    texts = {grade.subject: grade.text for grade in grades(study, METRIC)}
    assert "Over all wells together, it was off" in texts["Past levels at the wells"]
    assert "At the typical well, it was off" in texts["Simulated levels"]


@pytest.mark.parametrize(
    ("drivers", "cited"),
    [
        ("pumping", []),
        ("precipitation_mm pet_mm", ["Lindström"]),
        ("precipitation_mm temperature_c", ["Hock", "Lindström"]),
    ],
)
def test_the_methods_name_only_the_physics_that_the_drivers_reach(study, drivers, cited):
    study.simulation.scores["drivers"] = drivers
    text = methods(study).text
    assert re.findall("Hock|Lindström", text) == cited and ("weather" in text) == bool(cited)


def test_the_highlighted_scores_of_the_water_table_are_those_that_are_graded(study):
    rows = study.water_table.scores.query("distance == 'all' and model == 'phreatic'")
    blind = rows.assign(model="phreatic_without_ground", mean_error_m=23.0)
    table = replace(study.water_table, scores=pd.concat([rows, blind], ignore_index=True))
    study = Results(study.provenance, water_table=table)
    assert "by 23\u00a0m on average" in grades(study, METRIC)[0].text
    assert [cells[-2] for selected, cells in model_tables(study, METRIC)[0].rows if selected] == ["23.00"]


def test_a_model_without_skill_gives_no_trend(study):
    study.reconstruction.grid.attrs["beats_climatology"] = 0
    plant(study, "level", [np.nan] * 3)
    assert told(study)["Model"].startswith("The model gives no trend")
    assert [grade.grade for grade in grades(study, METRIC)[:2]] == ["Poor", "Poor"]


def test_a_disagreement_with_grace_is_told(study):
    assert not told(study)["conflict"]
    plant(study, "gws", ROSE)
    assert re.match(
        "The wells and the GRACE satellites disagree. Levels fell .* storage rose", told(study)["conflict"]
    )


def test_only_a_large_region_has_a_volume_from_grace(study):
    assert "too small" in told(study)["Satellites"] and "km³" not in told(study)["Satellites"]
    plant(study, "gws", FELL, change_km3=-0.037, change_lower_km3=-0.05, change_upper_km3=-0.024)
    assert "37 million m³ lost (24 to 50)" in told(study)["Satellites"]
    assert "30,000 acre-feet lost" in told(study, UNITS["us"])["Satellites"]


def test_several_aquifers_are_told_apart(study):
    rows = study.trends.query("area == 'region' and quantity == 'measured_level'")
    trends = pd.concat([rows.assign(area=f"region ({name})", aquifer=name) for name in ("deep", "shallow")])
    trends[SLOPES] = [FELL, UNCLEAR]
    said = told(replace(study, trends=trends, storage=None, reconstruction=None))
    assert said["headline"].endswith("fell in 1 of 2 aquifers up to 2023, with no clear trend elsewhere")
    assert "fell 0.12 m" in said["Aquifer deep"] and "no clear change" in said["Aquifer shallow"]


@pytest.mark.parametrize(
    ("skill", "coverage", "grade", "words"),
    [
        (0.75, 0.9, "Good", "Better than .* 50% smaller"),
        (0.75, 0.5, "Poor", "Better than .* held only 50%"),
        (0.19, 0.9, "Fair", "Better than .* 10% smaller"),
        (-0.21, 0.9, "Poor", "Worse than .* 10% larger"),
    ],
)
def test_trust_is_graded_in_plain_words(study, skill, coverage, grade, words):
    study.reconstruction.scores[["skill", "coverage"]] = skill, coverage
    first = grades(study, METRIC)[0]
    assert first.grade == grade and re.match(words, first.text)


def test_a_zone_that_failed_is_not_hidden_by_the_region(study):
    scores = study.reconstruction.scores
    scores[["skill", "coverage"]] = 0.74, 0.9
    scores.loc[scores["area"] == "=1+1", "skill"] = -3.6
    first = grades(study, METRIC)[0]
    assert first.grade == "Fair" and re.search(r"In =1\+1 it failed.* 2.1 times as large", first.text)


def test_cautions_name_the_untested_months(study):
    grid = study.reconstruction.grid
    grid["validated"] = (grid["time"].dt.year > 2013) & (grid["time"] != grid["time"][-1])
    assert "Levels for January 2012 to December 2013 and October 2023 lie" in " ".join(cautions(study))


def test_a_dry_well_counts_as_low_and_low_wells_come_worst_first(study):
    latest = pd.DataFrame(
        {"well_id": list("AABBCDE"), "date": list("1212111"), "head_m": [9, 8, 11, 7, 0, 9.999, 11]}
    )
    latest = latest.assign(usual_low_m=10, stale=latest["well_id"] == "C", dry=latest["well_id"] == "E")
    low = replace(study.forecast, latest=latest).heading_low
    assert low.index.tolist() == ["B", "A", "E"] and low["low_from"][:2].tolist() == ["2", "1"]


def test_the_methods_follow_the_config_and_cite_only_what_they_use(study):
    study.config["forecast"]["horizon"] = 7
    text, references = methods(replace(study, simulation=None))
    assert "up to 7 weeks ahead" in text and "simulated" not in text
    assert "Hock" not in str(references)
    assert len(references) == len(set(re.findall(r"\(([A-Z][^()]+ \d{4})\)", text)))


@settings(max_examples=200, derandomize=True)
@given(st.floats(1e-4, 1e9), st.floats(0.01, 10))
def test_a_loss_never_rounds_to_nothing(size, ratio):
    for words, value in zip(numbers(-size, -size * ratio, sign="+"), (size, size * ratio), strict=True):
        assert words[0] == "−" and float(words[1:].replace(",", "")) == pytest.approx(value, rel=0.5)
