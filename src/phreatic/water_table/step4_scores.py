"""Step 4: scores at hidden wells, beside plain kriging of heads and of depths.

A fifth of the wells is hidden at a time, and everything is fitted again without them.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from phreatic.evaluation.distribution import STANDARD_DEVIATIONS
from phreatic.interpolation.methods import interpolate
from phreatic.water_table.step1_networks import WellNetwork
from phreatic.water_table.step3_aquifer import Aquifer

FOLDS, ENOUGH_HIDDEN = 5, 300
DRAWS = 16
MAX_YEARS, MIN_READ = 12, 10
DISTANCE_CLASSES = 4
OURS, WITHOUT_GROUND = "phreatic", "phreatic_without_ground"
HIDDEN_COLUMNS = [
    "aquifer",
    "well_id",
    "month",
    "distance_km",
    "model",
    "level_m",
    "estimate_m",
    "lower_m",
    "upper_m",
]


def hidden_estimates(
    networks: list[WellNetwork], confined: bool | None = None, seed: int = 0, fold: np.ndarray | None = None
) -> pd.DataFrame:
    """Each model's estimate of hidden readings. The wells of a single network may be given a `fold` each."""
    tables: list[pd.DataFrame] = []
    for network in networks:
        known = np.isfinite(network.offset_m)
        of_well = np.random.default_rng(seed).permutation(len(known)) % FOLDS if fold is None else fold
        for number in np.unique(of_well[known]):
            hidden = of_well == number
            if (known & (of_well < number)).sum() < ENOUGH_HIDDEN and (
                rest := network.take(~hidden)
            ).can_be_mapped:
                tables += _one_fold(Aquifer.fit(rest, confined, None, DRAWS, seed), network, hidden)
    return (
        pd.concat(tables, ignore_index=True)[HIDDEN_COLUMNS]
        if tables
        else pd.DataFrame(columns=HIDDEN_COLUMNS)
    )


def score_table(hidden: pd.DataFrame) -> pd.DataFrame:
    """A row for each aquifer and model over all wells, and one for each class of distance to a given well."""
    columns = ["aquifer", "model", "distance", "from_km", "to_km", "wells", "readings", "answered"]
    rows = []
    for aquifer, own in hidden.groupby("aquifer", sort=False):
        distance_km = own.groupby("well_id")["distance_km"].first()
        edges_km = np.unique(np.quantile(distance_km, np.linspace(0, 1, DISTANCE_CLASSES + 1)))
        number = np.searchsorted(edges_km[1:-1], own["distance_km"])
        classes = [("all", own), *((f"class {one + 1}", own[number == one]) for one in np.unique(number))]
        for label, part in classes:
            for model, table in part.groupby("model", sort=False):
                error_m, span_km = (table["estimate_m"] - table["level_m"]).abs(), table["distance_km"]
                about = (
                    aquifer,
                    model,
                    label,
                    span_km.min(),
                    span_km.max(),
                    table["well_id"].nunique(),
                    len(table),
                )
                inside = table["level_m"].between(table["lower_m"], table["upper_m"])
                width_m = (table["upper_m"] - table["lower_m"]).median()
                rows.append(
                    [*about, error_m.notna().mean(), error_m.median(), error_m.mean(), inside.mean(), width_m]
                )
    return pd.DataFrame(rows, columns=[*columns, "median_error_m", "mean_error_m", "coverage", "width_m"])


def _one_fold(aquifer: Aquifer, network: WellNetwork, hidden: np.ndarray) -> Iterator[pd.DataFrame]:
    row, level_m = _campaigns(network, hidden)
    campaign, well = np.nonzero(np.isfinite(level_m[:, hidden]))
    rows, which = np.unique(row[:, hidden][campaign, well], return_inverse=True)
    spots, month = network.spots.take(hidden), network.month[rows]
    ground_m = network.ground_m if network.maps_head else np.zeros(len(hidden))

    def kriged_m(datum_m: np.ndarray) -> np.ndarray:
        given = ~hidden & np.isfinite(datum_m)
        mean_m, variance_m2 = interpolate(
            "kriging", (level_m - datum_m)[:, given], network.points[given], spots.points
        )
        assert variance_m2 is not None
        reach_m = STANDARD_DEVIATIONS * np.sqrt(variance_m2)
        return (np.stack([mean_m - reach_m, mean_m, mean_m + reach_m]) + datum_m[hidden])[:, campaign, well]

    estimates_m = {OURS: aquifer.at(spots, month).quantiles_m[:, which, well]}
    if network.maps_head:
        estimates_m["kriged_heads"] = kriged_m(np.zeros(len(hidden)))
    if np.isfinite(ground_m[~hidden]).any():
        estimates_m["kriged_depths"] = kriged_m(ground_m)
        if network.maps_head and np.isnan(network.floor_m).all():  # as in the cells of a map without terrain
            bare = spots._replace(ground_m=np.full(hidden.sum(), np.nan))
            estimates_m[WITHOUT_GROUND] = aquifer.at(bare, month).quantiles_m[:, which, well]
    about = {
        "aquifer": network.name,
        "well_id": network.well_id[hidden][well],
        "month": month[which].astype("datetime64[M]").astype(str),
        "distance_km": aquifer.distance_km(spots.points)[well],
        "level_m": level_m[:, hidden][campaign, well],
    }
    for model, (lower_m, median_m, upper_m) in estimates_m.items():
        yield pd.DataFrame(about).assign(model=model, estimate_m=median_m, lower_m=lower_m, upper_m=upper_m)


def _campaigns(network: WellNetwork, hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For some years (year, well): the row and the level of each well's reading that is nearest to the
    month in which most wells were read. If no year has enough for kriging, the whole record is taken as one.
    """
    level_m = network.level_m + network.offset_m
    read, year = np.isfinite(level_m), network.month // 12
    spans = [np.flatnonzero(year == one) for one in np.unique(year)]
    spans = [rows for rows in spans if read[rows][:, ~hidden].any(axis=0).sum() >= MIN_READ]
    spans = spans or [np.arange(len(year))]
    chosen = []
    for number in np.unique(np.linspace(0, len(spans) - 1, MAX_YEARS).round().astype(int)):
        rows = spans[number]
        rows = rows[np.abs(rows - rows[read[rows].sum(axis=1).argmax()]).argsort(kind="stable")]
        chosen.append(rows[read[rows].argmax(axis=0)])
    return np.array(chosen), np.take_along_axis(level_m, np.array(chosen), axis=0)
