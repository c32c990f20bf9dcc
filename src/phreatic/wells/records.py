"""All wells' readings as plain arrays, for the tests that screen them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from phreatic.wells.aquifers import aquifer_of

GROSS_M = 30
"""A sudden change this large is a fault even where neighbours share it."""

_NEIGHBOURS, _NEIGHBOURS_ASKED = 5, 50
_FLAT_DAYS, _FLAT_READINGS = 90, 6


def plausible_change_m(gap_days: np.ndarray) -> np.ndarray:
    """A change that any well may show: 1 m in a day, 2.2 in a week, 4.7 in a month, 8 in a season."""
    return np.clip(0.85 * np.sqrt(gap_days), 1, 10)


class Records:
    """`readings` are sorted by well and date; `sites` give the wells' positions."""

    def __init__(self, readings: pd.DataFrame, sites: pd.DataFrame) -> None:
        ids = readings["well_id"].astype("category").cat
        codes = ids.codes.to_numpy()
        self.level_m = readings["level_m"].to_numpy(float)
        self.day = readings["date"].to_numpy("M8[s]").astype("int64") / 86400
        self.starts = np.flatnonzero(np.diff(codes, prepend=-1))
        self.ends = np.append(self.starts[1:], len(codes))[: len(self.starts)]
        self.sites = sites.set_index("well_id").loc[ids.categories[codes[self.starts]]]
        self._lon, self._lat = np.radians(self.sites[["lon", "lat"]].to_numpy(float)).T
        self.aquifer = pd.factorize(aquifer_of(self.sites.get("aquifer", [""] * len(self.sites))))[0]

    @cached_property
    def ground_m(self) -> np.ndarray:
        """Each well's ground on the scale of its levels; NaN for heads without an elevation."""
        known = self.sites.reindex(columns=["elevation_m", "measure"])
        return np.where(known["measure"] == "depth", 0, known["elevation_m"].to_numpy(float))

    def sample_m(self, most: int = 41) -> np.ndarray:
        """Up to `most` levels from across each well's record, as (well, reading), padded with NaN."""
        counts, column = (self.ends - self.starts)[:, None], np.arange(most)
        rows = self.starts[:, None] + column * np.maximum(counts, most) // most
        return np.where(column < counts, self.level_m[rows.clip(max=len(self.day) - 1)], np.nan)

    def restless_wells(self) -> Iterator[tuple[int, slice]]:
        """The wells with any step beyond the plausible. The others need no closer look."""
        steps = np.flatnonzero(np.abs(np.diff(self.level_m)) > 1)
        gap_days = np.abs(self.day[steps + 1] - self.day[steps])
        steps = steps[np.abs(self.level_m[steps + 1] - self.level_m[steps]) > plausible_change_m(gap_days)]
        for well in np.unique(
            np.searchsorted(self.starts, steps[~np.isin(steps + 1, self.starts)], "right") - 1
        ):
            yield well, slice(self.starts[well], self.ends[well])

    def shared(self, well: int, before: float, after: float, change_m: float) -> bool:
        """Whether the aquifer's nearest wells moved the same way between two days, as in a flood.

        No reading later than `after` is used.
        """
        if abs(change_m) > GROSS_M:
            return False
        others = np.flatnonzero((self.day[self.starts] < after) & (self.aquifer == self.aquifer[well]))
        others = others[others != well]
        lon, lat = self._lon[others] - self._lon[well], self._lat[others]
        nearness = np.sin(lat) * np.sin(self._lat[well]) + np.cos(lat) * np.cos(self._lat[well]) * np.cos(lon)
        slack, changes_m = (after - before) / 2, []
        for other in others[np.argsort(-nearness, kind="stable")[:_NEIGHBOURS_ASKED]]:
            start = self.starts[other]
            days = self.day[start : self.ends[other]]
            first, last = np.searchsorted(days, [before + slack, after], "right") - 1
            if 0 <= first < last and days[first] >= before - slack:
                changes_m.append(self.level_m[start + last] - self.level_m[start + first])
            if len(changes_m) == _NEIGHBOURS:
                break
        return bool(changes_m) and np.median(changes_m) / change_m > 0.25

    def flat_lines(self, causal: bool) -> np.ndarray:
        """Readings that repeat one value for 90 days and six readings, as a stuck sensor or a dry well does.

        The first reading of the run stays. With `causal`, so do all until the run is that long.
        """
        changed = np.r_[True, np.diff(self.level_m) != 0][: len(self.day)]
        changed[self.starts] = True
        firsts = np.flatnonzero(changed)
        lasts = np.append(firsts[1:], len(changed))[: len(firsts)] - 1
        long = lasts - firsts + 1 >= _FLAT_READINGS
        firsts, lasts = firsts[long], lasts[long]
        long = self.day[lasts] - self.day[firsts] >= _FLAT_DAYS
        flat = np.zeros(len(changed), bool)
        for first, last in zip(firsts[long], lasts[long], strict=True):
            known = np.searchsorted(self.day[first : last + 1], self.day[first] + _FLAT_DAYS)
            flat[first + (max(known, _FLAT_READINGS - 1) if causal else 1) : last + 1] = True
        return flat
