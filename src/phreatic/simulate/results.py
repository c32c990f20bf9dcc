"""The files under `results/simulate/`, made for a batch of wells and then joined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.evaluation.distribution import STANDARD_DEVIATIONS
from phreatic.files.stored import Stored
from phreatic.simulate.answers import scored_hindcast
from phreatic.simulate.fitted import FittedSimulator
from phreatic.simulate.products import Attribution, DailyHeads, Droughts, ScenarioChange

_SERIES = {"head": "head from the drivers alone", "filled": "head given all readings"}


@dataclass(frozen=True)
class SimulatedBatch(Stored):
    wells: np.ndarray
    daily_m: np.ndarray
    """(series, estimate or standard deviation, day, well), for the head and the filled head."""
    neighbours: list[str]
    attribution: Attribution
    droughts: Droughts
    outlook: pd.DataFrame
    hindcast: pd.DataFrame
    scenarios: dict[str, ScenarioChange]


@dataclass(frozen=True)
class SimulatedWells(Stored):
    batches: list[SimulatedBatch]


def results_of(model: FittedSimulator, scenarios: Mapping[str, dict[str, Any]]) -> SimulatedBatch:
    changes = {name: model.scenario(**keywords) for name, keywords in scenarios.items()}
    answers = model.answers
    daily_m = np.empty((2, 2, len(answers.day), len(model.wells)), "float32")
    for at, (well, filled) in enumerate(zip(answers.wells, answers.each_filled, strict=True)):
        daily_m[..., at] = [answers.alone(well).heads[:2], filled[:2]]
    neighbours = ["; ".join(model.network.ids[filled.neighbours]) for filled in answers.each_filled]
    return SimulatedBatch(
        model.wells,
        daily_m,
        neighbours,
        model.attribute(),
        model.droughts(),
        model.outlook().table,
        model.hindcast().rows,
        changes,
    )


def result_files(
    model: FittedSimulator, batches: Sequence[SimulatedBatch]
) -> tuple[dict[str, pd.DataFrame | xr.Dataset], list[xr.Dataset]]:
    """Each file's contents by its name, and each scenario's monthly change, in the order of the wells."""
    sites, ids = model.network.sites, model.network.ids
    order = np.argsort(np.concatenate([batch.wells for batch in batches]))
    places = {
        "well_id": ("well", ids.to_numpy(str)),
        "lon": ("well", sites["lon"].to_numpy(float)),
        "lat": ("well", sites["lat"].to_numpy(float)),
        "measure": (
            "well",
            sites["measure"].to_numpy(str),
            {"long_name": "head, or depth where levels are minus a depth"},
        ),
        "status": ("well", model.scores["status"].to_numpy(str)),
    }

    def table(parts: list[pd.DataFrame]) -> pd.DataFrame:
        rows = pd.concat([part for part in parts if len(part)] or parts[:1])
        rows = rows.iloc[np.argsort(ids.get_indexer(rows["well_id"]), kind="stable")].reset_index(drop=True)
        months = rows.select_dtypes("datetime").columns.intersection(
            ["month", "start", "end", "first", "last"]
        )
        return rows.assign(**{name: np.datetime_as_string(rows[name].to_numpy(), "M") for name in months})

    def dataset(parts: list[xr.Dataset], title: str) -> xr.Dataset:
        joined = xr.concat(
            [xr.Dataset(part.data_vars, part.coords) for part in parts],
            "well",
            data_vars="minimal",
            coords="minimal",
            compat="override",
        )
        return joined.isel(well=order).assign_coords(places).assign_attrs(title=title)

    heads = DailyHeads(
        coords={"time": model.weather.days.to_numpy(), **places}, attrs={"title": "Simulated daily heads"}
    )
    for series, (name, meaning) in enumerate(_SERIES.items()):
        head_m, sd_m = np.concatenate([batch.daily_m[series] for batch in batches], axis=2).take(
            order, axis=2
        )
        heads = heads.assign(
            _bounded(
                name,
                meaning,
                head_m,
                head_m - STANDARD_DEVIATIONS * sd_m,
                head_m + STANDARD_DEVIATIONS * sd_m,
            )
        )
    hindcast = scored_hindcast(table([batch.hindcast for batch in batches]))
    neighbours = np.array([names for batch in batches for names in batch.neighbours])[order]
    files = {
        "heads": heads,
        "scores": model.scores.assign(filled_from=neighbours),
        "contributions": dataset(
            [batch.attribution.monthly for batch in batches], "Each driver's contribution to the head"
        ),
        "attribution": table([batch.attribution.shares for batch in batches]),
        "recharge": table([batch.attribution.recharge for batch in batches]),
        "sgi": dataset([batch.droughts.monthly for batch in batches], "Standardised Groundwater Index"),
        "droughts": table([batch.droughts.events for batch in batches]),
        "status": table([batch.droughts.status for batch in batches]),
        "outlook": table([batch.outlook for batch in batches]),
        "outlook_hindcast": hindcast.rows,
        "outlook_scores": hindcast.scores,
        "outlook_reliability": hindcast.reliability,
    }
    summaries, monthly = [], []
    for name in batches[0].scenarios:
        changes = [batch.scenarios[name] for batch in batches]
        parts = [
            xr.Dataset(
                _bounded("change", "change of the monthly mean head", *one.change.quantiles_m[[1, 0, 2]]),
                {"time": one.change.time.to_numpy()},
            )
            for one in changes
        ]
        monthly.append(dataset(parts, f"Scenario {name}"))
        summaries.append(table([one.summary for one in changes]).assign(scenario=name))
    if summaries:
        files["scenarios"] = pd.concat(summaries).set_index("scenario").reset_index()
    return files, monthly


def _bounded(name: str, meaning: str, *values_m: np.ndarray) -> dict[str, tuple]:
    ends = {
        "": "",
        "_lower": ", lower bound of the 90% interval",
        "_upper": ", upper bound of the 90% interval",
    }
    return {
        name + end: (
            ("time", "well"),
            part_m.astype("float32", copy=False),
            {"units": "m", "long_name": meaning + words},
        )
        for (end, words), part_m in zip(ends.items(), values_m, strict=True)
    }
