"""The table of causal features. Names are "driver: detail"."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from phreatic.forecast.panel import Panel

# Bounds the harm that one faulty reading can do, at its own well and at its neighbours.
MAX_HEAD_FEATURE = 8
MAX_AQUIFERS = 8
# Flexible models use these to recognise the date, and then recite what followed it.
SLOW_FEATURES = "^snow:|half-year|soil water|^(precipitation|recharge|temperature|evaporation): .*memory"
SHARED_WITH_NEIGHBOURS = (
    "change: last reading",
    "change: this week",
    "level: against 13 weeks",
    "level: against mean",
)


@dataclass
class Features:
    names: np.ndarray
    values: np.ndarray
    """Shaped (week, well, feature)."""


def _head_features(panel: Panel) -> dict[str, np.ndarray]:
    head, past = pd.DataFrame(panel.filled_m), pd.DataFrame(panel.head_m).expanding()
    step, month, season = panel.step_m, panel.usual_change_m(4), panel.season_change_m
    spread = np.fmax(past.std().to_numpy(), month)
    # The last reading against the week's mean tells where the head stood on Sunday.
    last = pd.DataFrame((panel.record["last_head_m"].values - panel.head_m) / step)
    change = head.diff().where(pd.DataFrame(panel.usable).shift(fill_value=False)) / step
    anomaly = (head - past.mean()) / season
    features = {
        "change: this week": change,
        "change: this week's rise": change.clip(lower=0),
        "change: last reading": last,
        "change: last reading's rise": last.clip(lower=0),
        "change: last reading, week before": last.shift(),
        **{f"change: lag {lag}": change.shift(lag) for lag in range(1, panel.lags)},
        "change: two to four weeks ago": (head.shift(2) - head.shift(4)) / month,
        "level: against mean": anomaly,
        "level: excess over mean": anomaly.clip(lower=0),
        "level: against 4 weeks": (head - head.ewm(alpha=1 / 4).mean()) / month,
        "level: against 13 weeks": (head - head.ewm(alpha=1 / 13).mean()) / season,
        "level: against 52 weeks": (head - head.ewm(alpha=1 / 52).mean()) / season,
        "level: against the year's low": (head - head.rolling(52, min_periods=1).min()) / spread,
        "well: inertia": pd.DataFrame(np.log(season / step)),
        "well: flashiness": (change.clip(-5, 5) ** 3).expanding().mean(),
        "well: unrest": pd.DataFrame(panel.unrest),
    }
    return {
        name: panel.usable
        * np.nan_to_num(values.to_numpy("float32")).clip(-MAX_HEAD_FEATURE, MAX_HEAD_FEATURE)
        for name, values in features.items()
    }


def _neighbour_features(panel: Panel, own: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Inverse-distance means over the neighbours read that week; the well's own value if none was."""
    neighbour = panel.record["neighbour"].values
    weight = panel.record["weight"].values * (panel.gap == 0)[:, neighbour]
    total = weight.sum(axis=-1)
    return {
        f"neighbours: {name.split(': ')[1]}": np.where(
            total > 0, (own[name][:, neighbour] * weight).sum(axis=-1) / np.maximum(total, 1e-12), own[name]
        )
        for name in SHARED_WITH_NEIGHBOURS
    }


def _site_features(panel: Panel) -> dict[str, np.ndarray]:
    sites, established = panel.record.coords, panel.record["established"].values
    features = {"site: longitude": sites["lon"].values, "site: latitude": sites["lat"].values}
    if "elevation_m" in sites and np.isfinite(known := sites["elevation_m"].values[established]).any():
        features["site: elevation"] = np.nan_to_num(sites["elevation_m"].values, nan=np.nanmedian(known))
    if "aquifer" in sites:
        commonest = pd.Series(sites["aquifer"].values[established]).value_counts().index[:MAX_AQUIFERS]
        features |= {f"site: aquifer {name}": sites["aquifer"].values == name for name in commonest}
    return features


@lru_cache(maxsize=1)
def features_of(panel: Panel) -> Features:
    own = _head_features(panel)
    angle = 2 * np.pi * panel.weeks.day_of_year.to_numpy()[:, None] / 365.25
    season = {
        f"season: {cycle} {wave.__name__}": wave(angle * times)
        for cycle, times in (("annual", 1), ("half-year", 2))
        for wave in (np.sin, np.cos)
    }
    columns = own | _neighbour_features(panel, own) | season | _site_features(panel)
    names = np.array([*columns, *panel.record["driver"].values], dtype=str)
    values = np.empty((*panel.head_m.shape, len(names)), dtype="float32")
    for index, column in enumerate(columns.values()):
        values[..., index] = column
    values[..., len(columns) :] = np.moveaxis(panel.record["weather"].values, 0, -1)[
        :, panel.record["station"].values
    ]
    return Features(names, values)
