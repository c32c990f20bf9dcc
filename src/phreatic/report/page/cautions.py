"""The limits that the grades do not show."""

import calendar
from collections.abc import Iterator

import pandas as pd

from phreatic.report.page.results import Forecast, Reconstruction, Results, WaterTable
from phreatic.report.page.words import count, listed, month, percent, sentence, share


def cautions(results: Results) -> list[str]:
    found: list[str] = []
    if results.reconstruction:
        found += _reconstruction(results.reconstruction)
    if results.water_table:
        found += _water_table(results.water_table)
    if results.simulation:
        found.append("A simulation cannot foresee what no driver records, such as a new pump or river works.")
    if results.forecast:
        found += _forecast(results.forecast)
    if results.storage:
        about = results.storage.grid.attrs
        found.append(
            f"Groundwater storage is what is left of GRACE's total after subtracting the water in "
            f"{listed(about['subtracted'].split(', '))}. "
            f"It still includes {listed(about['still_in_gws'].split(', '))}."
        )
    return found


def _runs(flagged: pd.Series) -> list[pd.Index]:
    """The labels of each unbroken run of flagged rows."""
    return [run.index for _, run in flagged[flagged].groupby((~flagged).cumsum()[flagged])]


def _reconstruction(reconstruction: Reconstruction) -> Iterator[str]:
    levels = reconstruction.grid
    mapped = levels["well_distance_km"].notnull().values
    months, is_read = levels.indexes["time"].month, levels["season_read"].values
    read, unread = (
        [calendar.month_name[x] for x in sorted(set(months[some]))] for some in (is_read, ~is_read)
    )
    if 0 < len(read) < len(unread):
        yield f"Wells were seldom or never read outside {listed(read)}. Other months are drawn as untested."
    elif unread:
        yield f"Wells were seldom or never read in {listed(unread, 12)}. Those months are drawn as untested."
    if runs := _runs(~levels["validated"].to_series().asfreq("MS", fill_value=True)):
        spans = listed(" to ".join(dict.fromkeys(map(month, run[[0, -1]]))) for run in runs)
        yield (
            f"Levels for {spans} lie farther from the readings than any test reached, "
            "and are drawn as untested."
        )
    if (outside := levels["extrapolated"].values[:, mapped].mean()) >= 0.005:
        yield (
            f"In {percent(outside)} of the map's values, "
            "storage or weather lay outside all that the model learnt from."
        )
    if worse := int((levels["skill"] < 0).sum()):
        yield (
            f"In {share(worse, int(mapped.sum()), 'map cell')}, the model did worse than the usual level for "
            "the time of year. The layer “Trust in the model” shows where."
        )


def _water_table(table: WaterTable) -> Iterator[str]:
    if "head" not in table.maps:
        yield "Too few wells have an elevation for a map of heads, so only depths are mapped."
    elif "depth" not in table.maps:
        yield "No terrain was given, so depth to water is known only at the wells."
    if table.storage["storage_km3"].notna().any() and table.storage["share_counted"].isna().all():
        yield "No outline bounds the aquifer, so its volume is that of the mapped cells."
    yield "The water table's maps know nothing of rivers, faults or the depth of a well's screen."


def _forecast(forecast: Forecast) -> Iterator[str]:
    yield "Forecasts know no weather or pumping after their last week of data."
    scores = forecast.test_scores.query("model == 'blend'").set_index("horizon")
    if runs := _runs(scores["skill"] <= 0):
        weeks = listed(" to ".join(dict.fromkeys(map(str, run[[0, -1]]))) for run in runs)
        yield (
            f"In the test, forecasts for week{'s' * (not weeks.isdigit())} "
            f"{weeks} did no better than assuming that levels stay put."
        )
    flags = {"short_record": "under a year of readings", "dry": "no water, so the true level may be lower"}
    for flag, fault in flags.items():
        if wells := int(forecast.by_well[flag].sum()):
            yield f"{sentence(count(wells, 'forecast well'))} {'has' if wells == 1 else 'have'} {fault}."
