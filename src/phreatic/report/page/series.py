"""The time series of every well and area, packed in blocks so that the page opens only what it shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from phreatic.arrays import day_numbers
from phreatic.report.page.packing import pack, pack_estimate
from phreatic.report.page.results import Forecast, Reconstruction, Results, Simulation

PLACES_PER_BLOCK = 100
# A series of up to this many values, over all wells, keeps its millimetres and may be finer than monthly.
FINE_ROWS = 400_000
MAX_ROWS = 1_400_000
STEPS_DAYS = (1, 7, 30, 91, 365)
RECENT_WEEKS = 52
ESTIMATE = ("value", "lower", "upper")
# The Standardised Groundwater Index at which a drought starts.
DROUGHT_INDEX = -1


@dataclass(frozen=True)
class Series:
    """Rows of `place`, `day` and `value`, perhaps with `lower`, `upper` and further numbers."""

    name: str
    rows: pd.DataFrame
    period: str = "day"
    """What a row's day stands for: a `day`, `week` or `month`."""
    step_days: int = 1
    """Over 1 where a large study has been thinned."""


def _rows(table: pd.DataFrame, place: str, date: str, **columns: Any) -> pd.DataFrame:
    """`columns` are names in the table, or values."""
    values = {name: table[x] if isinstance(x, str) else x for name, x in columns.items()}
    return pd.DataFrame({"place": table[place], "day": day_numbers(table[date]), **values}).dropna(
        subset="value"
    )


def _wide_rows(wells: Any, time: Any, **columns: np.ndarray) -> pd.DataFrame:
    """From arrays on (time, well)."""
    place = pd.Categorical.from_codes(np.arange(len(wells)).repeat(len(time)), pd.Index(wells, dtype="str"))
    values = {name: x.T.ravel() for name, x in columns.items()}
    return pd.DataFrame({"place": place, "day": np.tile(day_numbers(time), len(wells)), **values}).dropna(
        subset="value"
    )


def _room(step_days: int) -> int:
    return FINE_ROWS if step_days < 30 else MAX_ROWS


def _readings(readings: pd.DataFrame) -> Series:
    """Each day's mean or, in a large study, that of the shortest step that fits."""
    place = readings["well_id"].astype("category")
    rows = pd.DataFrame({"day": day_numbers(readings["date"]), "value": readings["level_m"].to_numpy()})
    well = place.cat.codes.to_numpy("int64")
    order = np.lexsort((rows["day"], well))
    well, day, value = well[order], rows["day"].to_numpy()[order], rows["value"].to_numpy()[order]
    for step_days in STEPS_DAYS:
        starts = np.flatnonzero(np.diff(well, prepend=-1) | np.diff(day // step_days, prepend=0))
        if len(starts) <= _room(step_days):
            break
    counts = np.diff(starts, append=len(day))
    means = {
        "place": pd.Categorical.from_codes(well[starts], place.cat.categories),
        "day": np.add.reduceat(day, starts) // counts,
        "value": np.add.reduceat(value, starts) / counts,
    }
    return Series("readings", pd.DataFrame(means), step_days=step_days)


def _reconstructed(reconstruction: Reconstruction, measure: pd.Series) -> Series:
    table = reconstruction.well_levels
    level_m = table["head_m"].where(
        table["well_id"].isin(measure.index[measure == "head"]), -table["depth_m"]
    )
    bounds = {end: level_m + table[f"{end}_m"] - table["anomaly_m"] for end in ("lower", "upper")}
    untested = ~(table["validated"] & table["season_read"])
    return Series(
        "reconstruction", _rows(table, "well_id", "month", value=level_m, **bounds, doubt=untested), "month"
    )


def _simulated(simulation: Simulation, measure: pd.Series) -> Iterator[Series]:
    heads = simulation.heads
    # An update may have given a well its elevation, since it was simulated as a depth.
    same = heads["measure"].values == measure.reindex(heads["well_id"].values).to_numpy()
    wells = heads["well_id"].values[same]
    values = heads.sizes["time"] * heads.sizes["well"]
    step_days = next((step for step in STEPS_DAYS if values / step <= _room(step)), STEPS_DAYS[-1])
    # Counted from the end, so that the last day is among them.
    shown = heads.isel(time=slice((heads.sizes["time"] - 1) % step_days, None, step_days))
    names = {"simulation": "head"} | ({"filled": "filled"} if values / step_days <= FINE_ROWS else {})
    for name, variable in names.items():
        levels = {end: shown[f"{variable}_{end}".removesuffix("_value")].values[:, same] for end in ESTIMATE}
        yield Series(name, _wide_rows(wells, shown["time"].values, **levels), "day", step_days)
    columns = {"value": "q50_m", "lower": "q05_m", "upper": "q95_m", "usual_low": "usual_low_m"}
    columns |= {
        "chance_low": "chance_below_usual",
        "trigger": "trigger_m",
        "chance_trigger": "chance_below_trigger",
    }
    outlook = simulation.outlook[simulation.outlook["well_id"].isin(wells)]
    yield Series("outlook", _rows(outlook, "well_id", "month", **columns), "month")


def _forecast(forecast: Forecast) -> Iterator[Series]:
    scores = forecast.well_scores[["well_id", "horizon", "coverage"]]
    table = forecast.latest.merge(scores, how="left", on=["well_id", "horizon"])
    columns = {"value": "head_m", "lower": "lower_m", "upper": "upper_m", "usual_low": "usual_low_m"}
    yield Series("forecast", _rows(table, "well_id", "date", **columns, coverage="coverage"), "week")
    weekly = forecast.weekly
    heads_m = weekly["head_m"].values
    read = np.isfinite(heads_m)
    weeks_ago = (len(read) - 1 - read[::-1].argmax(axis=0)) - np.arange(len(read))[:, None]
    well, week = np.nonzero((read & (weeks_ago < RECENT_WEEKS)).T)
    rows = {"place": weekly["well"].values[well], "day": day_numbers(weekly["time"].values)[week]}
    yield Series("weekly", pd.DataFrame(rows | {"value": heads_m[week, well]}), "week")


def well_series(results: Results, wells: pd.DataFrame) -> Iterator[Series]:
    """Levels in each well's own measure. `wells` is the register."""
    if results.wells:
        yield _readings(results.wells.readings)
    if results.reconstruction:
        yield _reconstructed(results.reconstruction, wells["measure"])
    if results.simulation:
        yield from _simulated(results.simulation, wells["measure"])
    if results.forecast:
        yield from _forecast(results.forecast)
    if results.water_table:
        sites = results.water_table.sites.query("not has_readings")
        depths = {"value": "depth_m", "lower": "depth_upper_m", "upper": "depth_lower_m"}
        heads = {"value": "head_m", "lower": "lower_m", "upper": "upper_m"}
        levels = {end: sites[heads[end]].fillna(-sites[depths[end]]) for end in ESTIMATE}
        yield Series("water_table", _rows(sites, "well_id", "month", **levels), "month")


def area_series(results: Results) -> Iterator[Series]:
    if results.reconstruction:
        table, grid = results.reconstruction.series, results.reconstruction.grid
        untested = grid.indexes["time"][~(grid["validated"] & grid["season_read"]).values].strftime("%Y-%m")
        columns = {"value": "anomaly_m", "lower": "lower_m", "upper": "upper_m"}
        yield Series(
            "level", _rows(table, "area", "month", **columns, doubt=table["month"].isin(untested)), "month"
        )
        yield Series("wells_mean", _rows(table, "area", "month", value="wells_m"), "month")
    elif results.water_table:
        table = results.water_table.storage
        table = table.assign(area=table["area"] + (" (" + table["aquifer"] + ")").fillna(""))
        columns = {"value": "level_m", "lower": "level_lower_m", "upper": "level_upper_m"}
        yield Series("mean_table", _rows(table, "area", "month", **columns), "month")
    if results.storage:
        for name, filled in (("gws", "filled"), ("tws", "tws_filled")):
            yield Series(
                name,
                _rows(results.storage.series, "area", "month", value=f"{name}_mm", doubt=filled),
                "month",
            )
    if results.simulation:
        index = results.simulation.sgi["sgi"].to_pandas()
        known = index.notna().sum(axis=1)
        in_drought = ((index <= DROUGHT_INDEX).sum(axis=1) / known).where(known >= known.max() / 2)
        table = pd.DataFrame({"area": "region", "month": index.index, "share": in_drought.to_numpy()})
        yield Series("in_drought", _rows(table, "area", "month", value="share"), "month")


def packed_series(all_series: list[Series], places: pd.Index) -> dict[str, Any]:
    """For each series with any rows, a block for every `PLACES_PER_BLOCK` places, in their order."""
    found = {}
    for series in all_series:
        codes, names = series.rows["place"].factorize()
        rows = series.rows.drop(columns="place").assign(place=places.get_indexer(np.asarray(names))[codes])
        rows = rows[rows["place"] >= 0]
        if rows.empty:
            continue
        order = np.lexsort((rows["day"], rows["place"]))
        columns = {str(name): values.to_numpy()[order] for name, values in rows.items()}
        step = 0.001 if len(rows) <= FINE_ROWS else 0.01
        edges = np.searchsorted(
            columns["place"], np.arange(0, len(places) + PLACES_PER_BLOCK, PLACES_PER_BLOCK)
        )
        blocks = [
            _block({name: values[start:stop] for name, values in columns.items()}, step)
            for start, stop in zip(edges, edges[1:], strict=False)
        ]
        found[series.name] = {"period": series.period, "stepDays": series.step_days, "blocks": blocks}
    return found


def _block(columns: dict[str, np.ndarray], step: float) -> dict[str, Any]:
    estimate = pack_estimate(step, *(columns.pop(end) for end in ESTIMATE if end in columns))
    return estimate | {name: pack(x, 0.001 if x.dtype.kind == "f" else 1) for name, x in columns.items()}
