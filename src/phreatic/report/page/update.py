"""The page after an update: the new forecast, beside the other jobs' results as they are stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phreatic.evaluation.volumes import LEAST_AREA_KM2
from phreatic.files.tables import read_table
from phreatic.report.page.results import Forecast, Results, Wells, read_results
from phreatic.sources.provenance import provenance


def updated_results(
    forecast: Forecast, wells: Wells, stored: Sequence[Mapping[str, str]], config: Mapping[str, Any]
) -> Results:
    """`stored` holds groups of files for `read_results`. A group that lacks a file is left out.

    `wells` has today's sites and readings, and the decisions of reading and of the forecast.
    """
    whole = [group for group in stored if all(Path(path).exists() for path in group.values())]
    paths = {name: path for group in whole for name, path in group.items()}
    if "reconstruction_grid" not in paths:
        paths.pop("reconstruction_changes", None)
    earlier = {name: read_table(paths.pop(name)) for name in list(paths) if name.startswith("wells_")}
    quality = wells.quality.assign(date=wells.quality["date"].astype("str"))
    if "wells_quality" in earlier:
        quality = pd.concat([quality, earlier["wells_quality"].query("job not in ['all', 'forecast']")])
    wells = replace(wells, quality=quality, trends=earlier.get("wells_trends"))
    results = read_results(paths, **{} if "provenance" in paths else {"provenance": provenance([], config)})
    results = _from_first_release(results)
    return replace(
        results, forecast=forecast, wells=wells, provenance=results.provenance | {"config": config}
    )


def _from_first_release(results: Results) -> Results:
    """Its regional levels have no interval, and it gave volumes to areas too small for GRACE."""
    old, storage, trends = results.reconstruction, results.storage, results.trends
    if old and "lower_m" not in old.series:
        series = old.series.assign(lower_m=np.nan, upper_m=np.nan)
        grid = old.grid.assign_attrs(reference=old.grid.attrs["training"])
        results = replace(results, reconstruction=replace(old, series=series, grid=grid))
    if storage and trends is not None:
        small = trends.query("quantity == 'tws'").loc[lambda rows: rows["area_km2"] < LEAST_AREA_KM2, "area"]
        series = storage.series.assign(
            tws_km3=storage.series["tws_km3"].mask(storage.series["area"].isin(small))
        )
        trends = trends.assign(change_km3=trends["change_km3"].mask(trends["area"].isin(small)))
        results = replace(results, storage=replace(storage, series=series), trends=trends)
    return results
