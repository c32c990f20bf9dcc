"""Where the wells stand now, and what comes next: the forecast, the seasonal outlook and the scenarios."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from phreatic.report.page.classes import DROUGHT, FORECAST, NOT_JUDGED, OUTLOOK, Class, classes_of_wells
from phreatic.report.page.results import LEAST_SHORTFALL_M, Forecast, Results, Simulation
from phreatic.report.page.words import Units, count, day, duration, listed, month, sentence, share


class Prospect(NamedTuple):
    topic: str
    headline: str
    text: str
    wells: list[tuple[Class, int]]
    """How many wells each class holds."""
    layer: str
    """The map that shows them."""


def prospects(results: Results, units: Units) -> list[Prospect]:
    classes, found = classes_of_wells(results), []
    if results.simulation:
        found.append(_now(results.simulation, _counts(classes["drought"], DROUGHT)))
    if results.forecast:
        found.append(_forecast(results.forecast, _counts(classes["forecast"], FORECAST), units))
    if results.simulation and len(results.simulation.last_outlook):
        found.append(_outlook(results.simulation, _counts(classes["outlook"], OUTLOOK)))
    return found


def _counts(names: pd.Series, classes: Sequence[Class]) -> list[tuple[Class, int]]:
    counts = names.value_counts()
    return [(kind, int(counts[kind.name])) for kind in (*classes, NOT_JUDGED) if kind.name in counts]


def _of_judged(part: int, judged: int, wells: list[tuple[Class, int]]) -> str:
    some_are_not = any(kind == NOT_JUDGED for kind, _ in wells)
    return sentence(share(part, judged, "judged well" if some_are_not else "well"))


def _now(simulation: Simulation, wells: list[tuple[Class, int]]) -> Prospect:
    present, status = simulation.present, simulation.status
    if present.empty:
        text = "It takes five earlier years to say what is normal for the season."
        return Prospect("Latest status", "No well can be judged", text, wells, "drought")
    low = int(present["class"].str.endswith("below normal").sum())
    text = (
        "Below normal means that the latest level is lower than in at least three quarters of the earlier "
        "years at this season."
    )
    if simulated := len(simulation.simulated_days):
        gap = duration(simulation.simulated_days.median())
        text += f" At {share(simulated, len(present))} it is simulated, about {gap} after the last reading."
    if others := len(status) - len(present):
        text += (
            f" Not judged: {count(others, 'well')} with under five years of record, or with no recent "
            "level, read or simulated."
        )
    headline = f"{_of_judged(low, len(present), wells)} below normal"
    topic = "Simulated status" if 2 * simulated > len(present) else "Status"
    return Prospect(f"{topic} in {month(present['date'].max())}", headline, text, wells, "drought")


def _forecast(forecast: Forecast, wells: list[tuple[Class, int]], units: Units) -> Prospect:
    verdicts = forecast.by_well["verdict"].value_counts()
    reasons = {"overdue": "whose next reading is overdue", "short record": "with under three earlier years"}
    unjudged = [f"{count(verdicts[name], 'well')} {why}" for name, why in reasons.items() if name in verdicts]
    judged = verdicts.drop(list(reasons), errors="ignore").sum()
    text = (
        f"Low means dry, or forecast in some week to lie {LEAST_SHORTFALL_M * units.length.factor:.2f} "
        f"{units.length.symbol} or more under "
        "the usual low: the level that a well stays above nine times in ten at this season."
    )
    return Prospect(
        f"Forecast to the week of {day(forecast.latest['date'].max())}",
        f"{_of_judged(len(forecast.heading_low), judged, wells)} heading low"
        if judged
        else "No well can be judged",
        text + (f" Not judged: {listed(unjudged)}." if unjudged else ""),
        wells,
        "forecast",
    )


def _outlook(simulation: Simulation, wells: list[tuple[Class, int]]) -> Prospect:
    last = simulation.last_outlook
    low, trigger = last["chance_below_usual"].dropna(), last["chance_below_trigger"].dropna()
    text = (
        f"Each well's simulation is continued with the {'weather' if simulation.weather else 'drivers'} "
        "of earlier years. "
        "Likely means an even chance or more of lying under the usual low: the level that a well stays "
        "above nine years in ten in that month."
    )
    if len(trigger):
        text += (
            " Likely to be under their trigger level: "
            f"{share(int((trigger >= 0.5).sum()), len(trigger))} that have one."
        )
    headline = f"{_of_judged(int((low >= 0.5).sum()), len(low), wells)} likely to be low"
    return Prospect(
        f"Outlook for {month(last['month'].max())}",
        headline if len(low) else "No well can be judged",
        text,
        wells,
        "outlook",
    )


def scenarios(results: Results, units: Units) -> Iterator[tuple[str, str]]:
    """Each scenario's name, and what it does."""
    if not results.simulation or results.simulation.scenarios is None:
        return
    settings = results.config["simulate"]["scenarios"]
    for name, rows in results.simulation.scenarios.dropna(subset="change_m").groupby("scenario", sort=False):
        change_m, given = rows["change_m"], settings.get(str(name), {})
        parts = [
            f"{driver} at {factor:.0%} of the record's" for driver, factor in given.get("factors", {}).items()
        ]
        if warming_c := given.get("warming_c"):
            parts.append(f"air {abs(warming_c):g} °C {'warmer' if warming_c > 0 else 'cooler'}")
        parts += ["the weather of the projections"] * bool(given.get("path"))
        typical = f"{units.length.size(change_m.median())} {'lower' if change_m.median() < 0 else 'higher'}"
        clear = int((rows["lower_m"] * rows["upper_m"] > 0).sum())
        yield (
            str(name),
            f"With {listed(parts or ['these drivers'])}, the typical well stands {typical} on average from "
            f"{month(rows['first'].min())} to {month(rows['last'].max())}. "
            f"The change is clear at {share(clear, len(rows))}.",
        )
