"""Where not to trust the results."""

from collections.abc import Iterator

import pandas as pd

from phreatic.report.names import TESTS
from phreatic.report.results import Forecast, Reconstruction, Results, Storage

LOW_COVERAGE = 0.8


def _spans(flagged: pd.Series) -> str:
    """The labels of the flagged rows, with runs shortened: "1, 4 to 12"."""
    runs = flagged.index[flagged].astype(str).to_series().groupby((~flagged).cumsum()[flagged].to_numpy())
    return ", ".join(" to ".join(dict.fromkeys([run.iloc[0], run.iloc[-1]])) for _, run in runs)


def _storage(storage: Storage) -> Iterator[str]:
    region = storage.series[storage.series["area"] == "region"].dropna(subset="gws_mm")
    estimates = storage.series["independent_estimates"].iloc[0]
    yield "GRACE resolves about 300 km. " + (
        f"The region holds about {estimates} independent storage estimates, however fine its pixels look."
        if estimates > 1
        else "The region holds one independent storage estimate, which its pixels and zones only repeat."
    )
    if filled := region["filled"].sum():
        yield f"Storage was not observed in {filled} of {len(region)} months. Those are filled by estimate."
    yield (
        f"Groundwater storage is what is left after subtracting {storage.grid.attrs['subtracted']}. "
        f"It still includes {storage.grid.attrs['still_in_gws']}."
    )


def _reconstruction(reconstruction: Reconstruction, storage: Storage) -> Iterator[str]:
    levels, scores = reconstruction.grid, reconstruction.selected_scores
    mapped = levels["well_distance_km"].notnull()
    if not levels.attrs["beats_climatology"]:
        yield levels.attrs["verdict"]
    elif scores["skill"].get("hidden_wells", 1) <= 0:
        yield "At wells that it never saw the map did no better than climatology: use it only near wells."
    if untested := _spans(~levels["validated"].to_series().asfreq("MS", fill_value=True).to_period()):
        yield f"Levels for {untested} lie farther from the training period than any test reached."
    if (share := levels["extrapolated"].values[:, mapped.values].mean()) >= 0.005:
        yield f"In {share:.0%} of the estimates a predictor lies outside the range seen in training."
    if worse := int((levels["skill"] < 0).sum()):
        yield f"In {worse:,} of {int(mapped.sum()):,} pixels the skill layer shows worse than climatology."
    if blank := int((storage.grid["tws"][0].notnull() & ~mapped).sum()):
        yield f"{blank:,} pixels have no level, as they are too far from a well or lack a predictor."
    for test, title in TESTS.items():
        if (held := scores["coverage"].get(test, 1)) < LOW_COVERAGE:
            yield f"{title}: the 90% interval was too narrow, and held only {held:.0%} of the readings."


def _forecast(forecast: Forecast) -> Iterator[str]:
    yield "Forecasts know no weather or pumping after their last week of data."
    scores = forecast.test_scores.query("model == 'blend'").set_index("horizon")
    for flagged, fault in (
        (scores["skill"] <= 0, "did no better than persistence"),
        (scores["coverage"] < LOW_COVERAGE, f"held under {LOW_COVERAGE:.0%} of readings in the 90% interval"),
    ):
        if weeks := _spans(flagged):
            yield f"In the test, forecasts {weeks} weeks ahead {fault}."
    flags = {
        "stale": "their next reading overdue",
        "short_record": "under a year of readings",
        "dry": "no water at their last reading, whose heads may lie lower than shown",
    }
    for flag, fault in flags.items():
        if wells := forecast.latest.loc[forecast.latest[flag], "well_id"].nunique():
            yield f"Wells forecast with {fault}: {wells:,}."


def cautions(results: Results) -> list[str]:
    found: list[str] = []
    if results.reconstruction and results.storage:
        found += _reconstruction(results.reconstruction, results.storage)
    if results.storage:
        found += _storage(results.storage)
    if results.forecast:
        found += _forecast(results.forecast)
    return found
