"""The study's answer in plain words and numbers."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from phreatic.evaluation.trends import disagreement
from phreatic.report.names import label
from phreatic.report.results import Forecast, Reconstruction, Results, Storage, Wells

M_PER_YEAR_PER_MM_PER_MONTH = 12 / 1000


class Finding(NamedTuple):
    topic: str
    headline: str
    text: str


def _numbers(*values: float, sign: str = "") -> list[str]:
    """All to the decimals that give the largest two digits and the smallest one, with a true minus."""
    places = -np.floor(np.log10(np.fmax(np.abs(values), 1e-9)))
    decimals = int(np.clip(max(places.min() + 1, places.max()), 0, 3))
    return [f"{value:{sign},.{decimals}f}".replace("-", "−") for value in values]


def _size(value: float) -> str:
    return _numbers(abs(value))[0]


def _against(skill: float) -> str:
    return f"{abs(skill):.0%} {'lower' if skill >= 0 else 'higher'}"


def _trend_words(trend: pd.Series) -> str:
    slope, lower, upper = _numbers(
        *trend[["trend_mm_per_month", "lower_mm_per_month", "upper_mm_per_month"]], sign="+"
    )
    return (
        f"From {trend['first_month']} to {trend['last_month']} the trend was {slope} mm a month "
        f"(90% interval {lower} to {upper})"
    )


def _is_clear(trend: pd.Series) -> bool:
    return trend["lower_mm_per_month"] * trend["upper_mm_per_month"] > 0


def _level(trend: pd.Series, reconstruction: Reconstruction) -> Finding:
    topic, rate = "Groundwater level", trend["trend_mm_per_month"] * M_PER_YEAR_PER_MM_PER_MONTH
    if not reconstruction.grid.attrs["beats_climatology"]:
        return Finding(topic, "No trend can be given", "No model did better than the mean seasonal cycle.")
    if np.isnan(rate):
        return Finding(topic, "No trend can be given", "The record is too short.")
    headline = f"{'Fell' if rate < 0 else 'Rose'} {_size(rate)} m a year"
    text = f"{_trend_words(trend)}, over the mapped area. This is a model's estimate, not a measurement."
    return Finding(topic, headline if _is_clear(trend) else "No clear trend", text)


def _storage(storage: Storage) -> Finding:
    trend = storage.regional_trend("gws")
    if np.isnan(rate := trend["trend_mm_per_month"]):
        return Finding(label("gws"), "No trend can be given", "The record is too short.")
    if np.isnan(change := trend["change_km3"]):
        headline = f"{'Fell' if rate < 0 else 'Rose'} {_size(12 * rate)} mm a year around the region"
        text = f"{_trend_words(trend)}. The region is too small for GRACE to give a volume."
        return Finding(label("gws"), headline if _is_clear(trend) else "No clear change", text)
    volume, lower, upper = _numbers(*trend[["change_km3", "change_lower_km3", "change_upper_km3"]], sign="+")
    headline = f"{_size(change)} km³ {'lost' if change < 0 else 'gained'}"
    text = (
        f"{_trend_words(trend)}. Over {trend['area_km2']:,.0f} km² that comes to "
        f"{volume} km³ ({lower} to {upper})."
    )
    return Finding(label("gws"), headline if _is_clear(trend) else "No clear change", text)


def _validation(reconstruction: Reconstruction) -> Finding:
    about, scores = reconstruction.grid.attrs, reconstruction.selected_scores.dropna(subset="skill")
    text = f"Selected model: {label(about['model'])} ({label(about['interpolation'])}). {about['verdict']}"
    if not about["beats_climatology"] or "hidden_wells" not in scores.index:
        return Finding(
            "Check at hidden wells", "Not tested" if about["beats_climatology"] else "No skill", text
        )
    hidden = scores.loc["hidden_wells"]
    text += (
        f" At the {hidden['wells']:,} hidden wells the RMSE was {_size(hidden['rmse_m'])} m, and the 90% "
        f"interval held {hidden['coverage']:.0%} of the readings."
    )
    return Finding("Squared error at hidden wells", f"{_against(hidden['skill'])} than climatology", text)


def _forecast(forecast: Forecast) -> Finding:
    latest = forecast.latest[~forecast.latest["stale"]]
    judged = latest.loc[latest["usual_low_m"].notna() | latest["dry"], "well_id"].nunique()
    text = f"Forecasts run to the week of {forecast.latest['date'].max()}. "
    if judged:
        headline = f"{len(forecast.heading_low):,} of {judged:,} wells heading low"
        text += "Low means dry, or under the tenth percentile of the well's heads for the season."
    else:
        headline = f"{forecast.latest['well_id'].nunique():,} wells forecast"
        text += "It takes readings from this season in three earlier years to say what is usual."
    return Finding("Forecast", headline, text)


def _forecast_skill(forecast: Forecast) -> Finding:
    scores = forecast.test_scores.query("model == 'blend'").set_index("horizon")
    if scores.empty:
        return Finding("Check of the forecasts", "Not tested", "The test period has no reading.")
    first, last = scores.index.min(), scores.index.max()
    sentences = [
        f"At week {week} the median well's squared error was {_against(row['skill'])} than if heads stayed "
        f"put. RMSE was {_size(row['rmse_m'])} m; the 90% interval held {row['coverage']:.0%} of readings."
        for week, row in scores.loc[sorted({first, last})].iterrows()
    ]
    headline = f"{_against(scores.loc[first, 'skill'])} than persistence"
    return Finding(f"Squared error of test forecasts, week {first}", headline, " ".join(sentences))


def _wells(wells: Wells) -> Finding:
    aside = wells.quality.loc[wells.quality["action"] == "set_aside", "readings"].sum()
    return Finding("Wells", f"{len(wells.sites):,} wells read", f"{aside:,} readings were set aside.")


def findings(results: Results) -> list[Finding]:
    found = []
    if results.storage and (conflict := disagreement(results.storage.trend_table)):
        found.append(Finding("Wells and GRACE", "They disagree", conflict))
    if results.storage and results.reconstruction:
        found.append(_level(results.storage.regional_trend("level"), results.reconstruction))
    if results.storage:
        found.append(_storage(results.storage))
    if results.reconstruction:
        found.append(_validation(results.reconstruction))
    if results.forecast:
        found += [_forecast(results.forecast), _forecast_skill(results.forecast)]
    if results.wells and not (results.reconstruction or results.forecast):
        found.append(_wells(results.wells))
    return found
