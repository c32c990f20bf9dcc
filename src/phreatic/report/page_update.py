"""The page after an update: the new forecast, beside the other jobs' results as they are stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from phreatic.files.tables import read_table
from phreatic.report.results import Forecast, Results, Wells, read_results
from phreatic.sources.provenance import provenance


def updated_results(
    forecast: Forecast, wells: Wells, stored: Sequence[Mapping[str, str]], config: Mapping[str, Any]
) -> Results:
    """`stored` holds groups of files for `read_results`, and the `quality` table. A job that has not run is
    left out. `wells` has the decisions of reading and of the forecast.
    """
    whole = [group for group in stored if all(Path(path).exists() for path in group.values())]
    paths = {name: path for group in whole for name, path in group.items()}
    quality = wells.quality.assign(date=wells.quality["date"].astype("str"))
    if path := paths.pop("quality", None):
        quality = pd.concat([quality, read_table(path).query("job not in ['all', 'forecast']")])
    results = read_results(paths, provenance([], config))
    return replace(results, forecast=forecast, wells=replace(wells, quality=quality))
