"""How sure we are: each result graded by how it did on readings that were hidden from it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from phreatic.report.page.results import Forecast, Reconstruction, Results, Simulation, Storage, WaterTable
from phreatic.report.page.words import Units, count, duration, listed, percent, sentence, share

GOOD, FAIR, POOR, UNTESTED = "Good", "Fair", "Poor", "Untested"
# Skill is the share of a simple guess's squared error that a result removes.
GOOD_SKILL, FAIR_SKILL = 0.3, 0.02
# The share of hidden readings that a 90% interval must hold.
GOOD_COVERAGE, FAIR_COVERAGE = 0.8, 0.6
# The outlook is tested from fresh readings, which says little about one that starts this long after them.
UNREAD_DAYS = 365
USUAL_LEVEL = "assuming each well's usual level for the time of year"
BETWEEN_WELLS = "Past levels between wells"
WATER_TABLE = "Water table between wells"
# An error pooled over wells is often twice the typical well's, so the two are told apart.
OVER_ALL = "Over all wells together"
NO_CHANGE = "assuming that levels stay put"
# The tests that most resemble the task come first.
TESTS_IN_TIME = ("hidden_early_years", "retrieval", "hidden_months")


class Grade(NamedTuple):
    subject: str
    grade: str
    text: str


def grade_of(skill: ArrayLike, coverage: ArrayLike) -> np.ndarray:
    skill, held = np.asarray(skill, float), np.nan_to_num(np.asarray(coverage, float), nan=1)
    good, fair = (
        (skill >= GOOD_SKILL) & (held >= GOOD_COVERAGE),
        (skill >= FAIR_SKILL) & (held >= FAIR_COVERAGE),
    )
    return np.select([np.isnan(skill), good, fair], [UNTESTED, GOOD, FAIR], POOR)


def grades(results: Results, units: Units) -> list[Grade]:
    found: list[Grade] = []
    if results.reconstruction:
        found += _reconstruction(results.reconstruction, units)
    if results.water_table:
        found += _water_table(results.water_table, units)
    if results.simulation:
        found += _simulation(results.simulation, units)
    if results.forecast:
        found += _forecast(results.forecast, units)
    if results.simulation:
        found += _outlook(results.simulation)
    if results.storage:
        found.append(_storage(results.storage, units))
    return found


def _against(skill: float, guess: str) -> str:
    """Better or worse comes first, and the size is that of the errors, not of their squares."""
    ratio = np.sqrt(1 - skill)
    if abs(skill) < FAIR_SKILL:
        return f"No better than {guess}"
    size = (
        f"{ratio:.1f} times as large"
        if ratio >= 2
        else f"{abs(1 - ratio):.0%} {'smaller' if skill > 0 else 'larger'}"
    )
    return f"{'Better' if skill > 0 else 'Worse'} than {guess}: errors at the typical well were {size}"


def _held(coverage: float) -> str:
    if np.isnan(coverage):
        return ""
    return (
        f" The 90% interval held {'only ' * bool(coverage < GOOD_COVERAGE)}{percent(coverage)} "
        "of the readings."
    )


def _off(score: pd.Series, units: Units, where: str = OVER_ALL) -> str:
    return f"{where}, it was off by about {units.length.size(score['rmse_m'])}."


def _graded(
    subject: str,
    score: pd.Series,
    guess: str,
    units: Units,
    worse: float = np.nan,
    more: str = "",
    where: str = OVER_ALL,
) -> Grade:
    text = f"{_against(score['skill'], guess)}. {_off(score, units, where)}"
    if worse > 0 and score["skill"] >= FAIR_SKILL:
        text += f" At {percent(worse)} of the wells it did worse than that guess."
    return Grade(
        subject, str(grade_of(score["skill"], score["coverage"])), text + _held(score["coverage"]) + more
    )


def _reconstruction(reconstruction: Reconstruction, units: Units) -> Iterator[Grade]:
    scores = reconstruction.selected_scores
    regional = scores[scores["area"] == "region"].set_index("test")
    subjects = {
        "Past levels at the wells": [f"{test}_at_wells" for test in TESTS_IN_TIME],
        BETWEEN_WELLS: ["hidden_wells"],
    }
    for subject, tests in subjects.items():
        if not (test := next((test for test in tests if test in regional.index), None)):
            yield Grade(subject, UNTESTED, "Too few readings could be hidden to test this.")
            continue
        zones = scores[(scores["test"] == test) & (scores["area"] != "region")].sort_values("skill")
        failed = zones[zones["skill"] < 0]
        more = "".join(
            f" In {x.area} it failed. {_against(x.skill, 'that guess')}." for x in failed[:1].itertuples()
        )
        more += f" It also failed in {listed(failed['area'][1:])}." if len(failed) > 1 else ""
        score = regional.loc[test]
        graded = _graded(subject, score, USUAL_LEVEL, units, score["share_worse_than_climatology"], more)
        if not reconstruction.has_skill and graded.grade != POOR:
            text = f"Over all its tests, the model did no better than {USUAL_LEVEL}."
            graded = Grade(subject, POOR, f"{text} {_off(score, units)}")
        yield graded._replace(grade=FAIR) if len(failed) and graded.grade == GOOD else graded


def _forecast(forecast: Forecast, units: Units) -> Iterator[Grade]:
    scores = forecast.test_scores.query("model == 'blend'").set_index("horizon")
    if scores.empty:
        yield Grade("Forecast", UNTESTED, "The test period has no reading.")
        return
    for week in sorted({scores.index.min(), scores.index.max()}):
        score = scores.loc[week]
        yield _graded(
            f"Forecast, {count(week, 'week')} ahead",
            score,
            NO_CHANGE,
            units,
            score["share_worse_than_persistence"],
        )


def _simulation(simulation: Simulation, units: Units) -> Iterator[Grade]:
    subject, tested = "Simulated levels", simulation.scores.dropna(subset="skill")
    if tested.empty:
        yield Grade(subject, UNTESTED, "No well has enough readings with weather or pumping for a test.")
        return
    untested = len(simulation.scores) - len(tested)
    more = f" {sentence(count(untested, 'well'))} could not be tested." * bool(untested)
    if simulation.unread_days > max(simulation.tested_days, UNREAD_DAYS):
        more += (
            f" The test ran for about {duration(simulation.tested_days)}, but the latest levels lie "
            f"{duration(simulation.unread_days)} after the last reading, and may be off by more."
        )
    score = tested[["skill", "rmse_m"]].median()
    score["coverage"] = np.average(tested["coverage"], weights=tested["test_readings"])
    yield _graded(
        subject, score, USUAL_LEVEL, units, (tested["skill"] < 0).mean(), more, "At the typical well"
    )


def _outlook(simulation: Simulation) -> Iterator[Grade]:
    scores = simulation.outlook_scores.dropna(subset="skill_over_climatology")
    if scores.empty:
        yield Grade("Seasonal outlook", UNTESTED, "No well has later years in which to test it.")
        return
    last = scores.iloc[-1]
    skills = {USUAL_LEVEL: last["skill_over_climatology"], NO_CHANGE: last["skill_over_persistence"]}
    guess = min(skills, key=skills.__getitem__)
    # The outlook's score grows with the error, where the others' grows with its square.
    skill = 1 - (1 - skills[guess]) ** 2
    subject = f"Outlook, {count(int(last['months_ahead']), 'month')} ahead"
    if simulation.unread_days > UNREAD_DAYS:
        text = (
            "The outlooks that could be tested started from recent readings. This one starts about "
            f"{duration(simulation.unread_days)} after the typical well was last read."
        )
        yield Grade(subject, UNTESTED, text)
    else:
        text = f"{_against(skill, guess)}.{_held(last['coverage'])}"
        yield Grade(subject, str(grade_of(skill, last["coverage"])), text)


def mapping_model(scores: pd.DataFrame) -> str:
    """Whose scores are the map's. Without terrain, a cell does not know its ground as a site does."""
    tested = scores.dropna(subset="mean_error_m")["model"]
    return "phreatic_without_ground" if (tested == "phreatic_without_ground").any() else "phreatic"


def _water_table(table: WaterTable, units: Units) -> Iterator[Grade]:
    scores = pd.DataFrame() if table.scores is None else table.scores.query("distance == 'all'")
    if scores.empty:
        yield Grade(WATER_TABLE, UNTESTED, "No well was hidden to test the maps.")
        return
    for aquifer in table.storage["aquifer"].drop_duplicates():
        rows = scores[scores["aquifer"].isin([aquifer])]
        error_m = rows.set_index("model")["mean_error_m"].dropna()
        model = mapping_model(rows)
        name = WATER_TABLE + f", {aquifer}" * pd.notna(aquifer)
        if model not in error_m:
            yield Grade(name, UNTESTED, "Too few wells could be hidden to test the maps.")
            continue
        own = rows.set_index("model").loc[model]
        mapped = "kriged_heads" if "head" in table.maps else "kriged_depths"
        plain_m = error_m.get(mapped, np.nan)
        text = (
            f"At {count(own['wells'], 'hidden well')}, the map was typically off by "
            f"{units.length.size(own['median_error_m'])}, "
            f"and by {units.length.size(error_m[model])} on average."
        )
        if np.isfinite(plain_m):
            text += f" Plain interpolation (kriging) was off by {units.length.size(plain_m)} on average."
        # Plain kriging is a method in its own right, so matching it is fair.
        skill = 1 - (error_m[model] / plain_m) ** 2 if plain_m else np.nan
        grade = grade_of(max(skill, FAIR_SKILL) if skill > -GOOD_SKILL else skill, own["coverage"])
        text += _held(own["coverage"])
        if hilly := error_m[model] > 2 * error_m["phreatic"]:
            text += (
                " A terrain model would help: given the height of the ground at those wells, the map was off "
                f"by {units.length.size(error_m['phreatic'])} on average."
            )
        yield Grade(name, FAIR if hilly and grade == GOOD else str(grade), text)


def _storage(storage: Storage, units: Units) -> Grade:
    region = storage.series[storage.series["area"] == "region"]
    estimates, filled = region["independent_estimates"].iloc[0], region.dropna(subset="gws_mm")["filled"]
    text = f"GRACE blurs all that lies within about {units.distance.size(300)}. "
    if region["tws_km3"].isna().all():
        text += "Most of what it sees lies outside this region, so take it as background."
    else:
        values = f"about {estimates} independent values" if estimates > 1 else "one independent value"
        text += f"The region holds {values}, however fine the map looks. No reading can test it."
    if filled.any():
        text += f" {sentence(share(int(filled.sum()), len(filled), 'month'))} had to be filled by estimate."
    return Grade("Storage from GRACE", POOR if region["tws_km3"].isna().all() else UNTESTED, text)
