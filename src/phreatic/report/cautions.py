"""Where not to trust the results."""

from collections.abc import Iterator

import pandas as pd

from phreatic.report.names import TESTS
from phreatic.report.results import Forecast, Reconstruction, Results, Storage

LOW_COVERAGE = 0.8


def _spans(flagged: pd.Series) -> str:
    """The runs of flagged months, as "2003-04 to 2009-12, 2011-01"."""
    runs = (
        flagged.index[flagged].strftime("%Y-%m").to_series().groupby((~flagged).cumsum()[flagged].to_numpy())
    )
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
        yield f"Storage was not observed in {filled} of {len(region)} months. Those are filled, and grey in the charts."
    yield (
        f"Groundwater storage is what is left after subtracting {storage.grid.attrs['subtracted']}. "
        f"It still includes {storage.grid.attrs['still_in_gws']}."
    )


def _reconstruction(reconstruction: Reconstruction, storage: Storage) -> Iterator[str]:
    levels, scores = reconstruction.grid, reconstruction.selected_scores
    mapped = levels["level_anomaly"][0].notnull()
    inside = storage.trends["tws_trend"].notnull()
    if not levels["validated"].all():
        yield f"Levels for {_spans(~levels['validated'].to_series())} lie farther from the training period than any test reached."
    if (
        share := float(levels["extrapolated"].sum("time").where(mapped).mean()) / levels.sizes["time"]
    ) >= 0.005:
        yield f"In {share:.0%} of the estimates a predictor lies outside the range that the model was trained on."
    if worse := int((levels["skill"] < 0).sum()):
        yield f"In {worse:,} of {int(mapped.sum()):,} pixels the model did worse than climatology: see the skill layer."
    if blank := int((inside & ~mapped).sum()):
        yield f"{blank:,} pixels have no level, as they are too far from a well or lack a predictor."
    for test, row in scores[scores.index.isin(TESTS) & (scores["coverage"] < LOW_COVERAGE)].iterrows():
        yield f"{TESTS[str(test)]}: the 90% interval was too narrow, and held only {row['coverage']:.0%} of the readings."


def _forecast(forecast: Forecast) -> Iterator[str]:
    yield "Forecasts know no weather or pumping after their last week of data."
    scores = forecast.test_scores.query("model == 'blend'")
    for flagged, fault in (
        (scores["skill"] <= 0, "did no better than persistence"),
        (
            scores["coverage"] < LOW_COVERAGE,
            f"had a 90% interval that held under {LOW_COVERAGE:.0%} of the readings",
        ),
    ):
        if flagged.any():
            yield f"In the test, forecasts {', '.join(map(str, scores['horizon'][flagged]))} weeks ahead {fault}."
    for flag, fault in (("stale", "no recent reading"), ("short_record", "under a year of readings")):
        if wells := forecast.outlook.loc[forecast.outlook[flag], "well_id"].nunique():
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
