"""The table of features. Each value rests on its own week and earlier ones alone."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from phreatic.forecast.inputs.feature import Feature, Kind
from phreatic.forecast.inputs.panel import Panel
from phreatic.units import YEAR_DAYS

# Bounds the harm that one faulty reading can do, at its own well and at its neighbours.
MAX_HEAD_FEATURE = 8

THIS_WEEK = Feature("change", "this week", Kind.CHANGE, in_sequence=True)
LAST_READING = Feature("change", "last reading", Kind.CHANGE, in_sequence=True)
DEPARTURE = Feature("level", "against its usual level", Kind.DEPARTURE, in_sequence=True)
EXCESS = Feature("level", "excess over its usual level", Kind.LEVEL)
AGAINST_13_WEEKS = Feature("level", "against 13 weeks", Kind.LEVEL)
SHARED_WITH_NEIGHBOURS = (LAST_READING, THIS_WEEK, AGAINST_13_WEEKS, DEPARTURE)

Columns = dict[Feature, np.ndarray]


@dataclass
class FeatureTable:
    features: list[Feature]
    values: np.ndarray
    """Shaped (week, well, feature)."""

    def chosen(self, features: list[Feature], at: tuple) -> np.ndarray:
        """A copy of those features, at an index of (week, well)."""
        column = {feature: index for index, feature in enumerate(self.features)}
        return self.values[at][..., [column[feature] for feature in features]]


def _head_features(panel: Panel) -> Columns:
    # Models predict the change beyond the drift, so they see the heads without it.
    drifted_m, past = panel.drift.slope_m.cumsum(axis=0), pd.DataFrame(panel.head_m).expanding()
    head = pd.DataFrame(panel.filled_m - drifted_m)
    step, month, season = panel.step_m, panel.usual_change_m(4), panel.season_change_m
    spread = np.fmax(past.std().to_numpy(), month)
    # The last reading against the week's mean tells where the head stood on Sunday.
    last_m = panel.weekly.last_head_m.values - panel.head_m
    weeks_after_mean = (last_m != 0) * panel.weekly.last_day.values / 14
    last = pd.DataFrame((last_m - panel.drift.slope_m * weeks_after_mean) / step)
    change = head.diff().where(pd.DataFrame(panel.usable).shift(fill_value=False)) / step
    departure = pd.DataFrame((panel.filled_m - panel.drift.level_m) / season)
    features = {
        THIS_WEEK: change,
        Feature("change", "this week's rise", Kind.CHANGE): change.clip(lower=0),
        LAST_READING: last,
        Feature("change", "last reading's rise", Kind.CHANGE): last.clip(lower=0),
        Feature("change", "last reading, week before", Kind.CHANGE): last.shift(),
        **{Feature("change", f"lag {lag}", Kind.CHANGE): change.shift(lag) for lag in range(1, panel.lags)},
        Feature("change", "two to four weeks ago", Kind.CHANGE): (head.shift(2) - head.shift(4)) / month,
        DEPARTURE: departure,
        EXCESS: departure.clip(lower=0),
        Feature("level", "against 4 weeks", Kind.LEVEL): (head - head.ewm(alpha=1 / 4).mean()) / month,
        AGAINST_13_WEEKS: (head - head.ewm(alpha=1 / 13).mean()) / season,
        Feature("level", "against 52 weeks", Kind.LEVEL): (head - head.ewm(alpha=1 / 52).mean()) / season,
        Feature("level", "against the year's low", Kind.LEVEL): (head - head.rolling(52, 1).min()) / spread,
        Feature("well", "inertia", Kind.BEHAVIOUR): pd.DataFrame(np.log(season / step)),
        Feature("well", "flashiness", Kind.BEHAVIOUR): (change.clip(-5, 5) ** 3).expanding().mean(),
        Feature("well", "unrest", Kind.BEHAVIOUR): pd.DataFrame(panel.unrest),
    }
    return {
        feature: panel.usable
        * np.nan_to_num(values.to_numpy("float32")).clip(-MAX_HEAD_FEATURE, MAX_HEAD_FEATURE)
        for feature, values in features.items()
    }


def _neighbour_features(panel: Panel, own: Columns) -> Columns:
    """Inverse-distance means over the neighbours read that week; the well's own value if none was."""
    weight = panel.neighbour_weight * (panel.gap == 0)[:, panel.neighbour]
    total = weight.sum(axis=-1)
    return {
        Feature("neighbours", feature.detail, Kind.NEIGHBOURS): np.where(
            total > 0,
            np.einsum("twn,twn->tw", own[feature][:, panel.neighbour], weight) / np.maximum(total, 1e-12),
            own[feature],
        )
        for feature in SHARED_WITH_NEIGHBOURS
    }


def _season_features(panel: Panel) -> Columns:
    angle = 2 * np.pi * panel.weeks.day_of_year.to_numpy()[:, None] / YEAR_DAYS
    return {
        Feature("season", "annual sin", Kind.YEARLY_SEASON, in_sequence=True): np.sin(angle),
        Feature("season", "annual cos", Kind.YEARLY_SEASON, in_sequence=True): np.cos(angle),
        Feature("season", "half-year sin", Kind.HALF_YEARLY_SEASON, slow=True): np.sin(2 * angle),
        Feature("season", "half-year cos", Kind.HALF_YEARLY_SEASON, slow=True): np.cos(2 * angle),
    }


_TABLES: WeakKeyDictionary[Panel, FeatureTable] = WeakKeyDictionary()


def features_of(panel: Panel) -> FeatureTable:
    """Worked out once for each panel, since all models share it."""
    if panel not in _TABLES:
        own = _head_features(panel)
        columns = own | _neighbour_features(panel, own) | _season_features(panel) | panel.sites
        values = np.empty((*panel.head_m.shape, len(columns) + len(panel.drivers)), dtype="float32")
        for index, column in enumerate(columns.values()):
            values[..., index] = column
        if panel.drivers:
            values[..., len(columns) :] = np.stack(list(panel.drivers.values()), axis=-1)[:, panel.station]
        _TABLES[panel] = FeatureTable([*columns, *panel.drivers], values)
    return _TABLES[panel]
