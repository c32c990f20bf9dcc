"""Wells that were written another way than the rest: in another unit, or as depths among heads.

Either would swamp or flip the map around it. No well is doubted only for being deep or lively. It must be out
of place as it was read, and fit its neighbours once it is converted.
"""

import logging

import numpy as np
import pandas as pd

from phreatic.interpolation.distance import nearest
from phreatic.wells.decisions import decide
from phreatic.wells.records import GROSS_M, Records
from phreatic.wells.units import TIMES_METRES

log = logging.getLogger(__name__)

_NEIGHBOURS, _MIN_WELLS, _MIN_READINGS = 8, 3, 4
# Evidence is the natural logarithm of the odds that a well is misread.
_CONVINCING = 9
# For it speak whole numbers among decimals, water far above the ground that a conversion brings back to it,
# and a head that would pass for the well's depth.
_WHOLE_NUMBERS, _BACK_TO_GROUND, _EXCHANGED = 5, 8, 3
# Against feet speaks that a well on a hill or by a pump often has thrice its neighbours' level.
_THRICE = -6
# The median depth and change between visits [m] of wells at large, and the scatter of their logarithms.
_USUAL_DEPTH_M, _USUAL_CHANGE_M, _WIDEST_SCATTER = 10, 0.5, 1.3
_MIRRORED_CORRELATION, _MIRRORED_CHANGES = -0.5, 10


def without_misread_wells(
    readings: pd.DataFrame, sites: pd.DataFrame, job: str, before: pd.Timestamp | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The other wells' readings, and a decision on each well that those `before` show to be misread."""
    records = Records(readings if before is None else readings[readings["date"] < before], sites)
    found: dict[int, tuple[str, str]] = {}
    sample_m = records.sample_m()
    for aquifer in np.unique(records.aquifer):
        if len(wells := np.flatnonzero(records.aquifer == aquifer)) >= _MIN_WELLS:
            found |= _Network(records, wells, sample_m[wells]).misread()
    if not found:
        return readings, decide(readings[:0], "")
    rows, (reasons, details) = records.sites.iloc[list(found)], np.array(list(found.values())).T
    rows = rows.rename_axis("well_id").reset_index()
    for well_id, detail in list(zip(rows["well_id"], details, strict=True))[:10]:
        log.warning("Well %s is set aside: %s. Correct it, or set wells.screen to false.", well_id, detail)
    counts = readings["well_id"].value_counts()[rows["well_id"]].to_numpy()
    decisions = decide(rows, pd.Series(reasons), job=job, readings=counts, detail=details)
    return readings[~readings["well_id"].isin(rows["well_id"])], decisions


class _Network:
    """The wells of one aquifer, each with its median level and its median change between visits."""

    def __init__(self, records: Records, wells: np.ndarray, sample_m: np.ndarray) -> None:
        self.records, self.wells, self.ground_m = records, wells, records.ground_m[wells]
        sites = records.sites.iloc[wells].reindex(columns=["lon", "lat", "measure"])
        self.has_head = (sites["measure"] != "depth").to_numpy()
        self.neighbours = _neighbours(sites[["lon", "lat"]].to_numpy(float))
        self.level_m, changes_m = _median(sample_m), np.abs(np.diff(sample_m))
        enough = np.isfinite(sample_m).sum(axis=1) >= _MIN_READINGS
        self.change_m = _median(np.where(enough[:, None] & (changes_m > 0), changes_m, np.nan))
        whole = (self.change_m > 0) & ~(np.abs(changes_m - changes_m.round()) > 1e-6).any(axis=1)
        self.whole_numbers = whole & (whole.sum() < enough.sum() / 2)

    def misread(self) -> dict[int, tuple[str, str]]:
        """The reason and the detail for each misread well, by its position in the records."""
        evidence, found = self._evidence(), {}
        for at in np.flatnonzero(self._out_of_place()).tolist():
            if self._mirrors_neighbours(at):
                found[self.wells[at]] = "upside down", "it is out of place, and falls as its neighbours rise"
        for well, way in evidence.idxmax(axis=1)[evidence.max(axis=1) > _CONVINCING].items():
            reason = "another unit" if way in TIMES_METRES else "upside down"
            found[well] = reason, f"its levels fit its neighbours' only as {way}"
        return found

    def _evidence(self) -> pd.DataFrame:
        """By well, for each other way to read it. Either its depths or its heads may have been written."""
        depth_m, head_m = self.ground_m - self.level_m, np.where(self.has_head, self.level_m, np.nan)
        as_read, fits = self._fit(self.level_m, self.change_m), {}
        for unit, times in TIMES_METRES.items():
            back = -depth_m > np.maximum(GROSS_M, 3 * np.abs(self.ground_m - head_m / times))
            of_depth = self._fit(self.ground_m - depth_m / times, self.change_m / times)
            of_head = self._fit(head_m / times, self.change_m / times) + _BACK_TO_GROUND * back
            odds = _THRICE if unit == "feet" else _WHOLE_NUMBERS * self.whole_numbers
            fits[unit] = np.fmax(of_depth, of_head) + odds
        exchanged = self._fit(self.ground_m - head_m, self.change_m) + _EXCHANGED
        fits["depths among heads, or heads among depths"] = np.where(
            np.abs(depth_m) > GROSS_M, exchanged, np.nan
        )
        return pd.DataFrame(fits, self.wells).sub(as_read, axis=0).fillna(0)

    def _fit(self, level_m: np.ndarray, change_m: np.ndarray) -> np.ndarray:
        """The log-likelihood of each well's depth, liveliness and head, given its neighbours' as read."""
        depth, depth_as_read = (np.log(np.abs(self.ground_m - x) + 0.5) for x in (level_m, self.level_m))
        head_m, head_as_read_m = (np.where(self.has_head, x, np.nan) for x in (level_m, self.level_m))
        scatters_off = np.array(
            [
                self._scatters_off(depth, depth_as_read, 0.15, _WIDEST_SCATTER),
                self._scatters_off(np.log(change_m), np.log(self.change_m), 0.2, _WIDEST_SCATTER),
                self._scatters_off(head_m, head_as_read_m, 10),
                (depth - np.log(_USUAL_DEPTH_M)) / _WIDEST_SCATTER,
                np.log(change_m / _USUAL_CHANGE_M) / _WIDEST_SCATTER,
            ]
        )
        # Student's t with four degrees of freedom, as real wells often differ widely.
        return np.where(np.isnan(level_m), np.nan, -2.5 * np.nansum(np.log1p(scatters_off**2 / 4), axis=0))

    def _scatters_off(
        self, value: np.ndarray, as_read: np.ndarray, least: float, most: float = np.inf
    ) -> np.ndarray:
        """How far `value` lies from the neighbours' median, in the network's own scatter about theirs."""
        around = _median(as_read[self.neighbours])
        scatter = 1.48 * _median(np.abs(as_read - around)[None])
        # In mountains, some wells' neighbours differ far more than most wells' do.
        scatter = np.fmax(scatter, _median(np.abs(as_read[self.neighbours] - around[:, None])))
        # A handful of wells may be alike by chance.
        return (value - around) / np.clip(scatter, least * (1 + 10 / len(value)), most)

    def _out_of_place(self) -> np.ndarray:
        """Above the ground where its neighbours are below it, or very far from their level."""
        above_m = self.level_m - self.ground_m
        away_m = np.abs(self.level_m - _median(self.level_m[self.neighbours]))
        far = (away_m > GROSS_M) & (np.abs(self._scatters_off(self.level_m, self.level_m, 2)) > 5)
        # A well on a hill is far from its neighbours' level, but its own ground vouches for it.
        far &= ~(np.abs(above_m) < away_m / 2)
        return far | ((above_m > 0) & (_median(above_m[self.neighbours]) < 0))

    def _mirrors_neighbours(self, at: int) -> bool:
        day, level_m, starts, ends = (getattr(self.records, x) for x in ("day", "level_m", "starts", "ends"))
        own, *others = (slice(starts[well], ends[well]) for well in self.wells[[at, *self.neighbours[at]]])
        # A reading a month, so that wells with different lags still move together.
        firsts = np.flatnonzero(np.diff(day[own] // 30, prepend=np.nan))
        own_m, correlations = np.diff(level_m[own][firsts]), []
        for rows in others:
            other_m = np.diff(np.interp(day[own][firsts], day[rows], level_m[rows], np.nan, np.nan))
            pair_m = np.array([own_m, other_m])[:, np.isfinite(other_m)]
            if pair_m.shape[1] >= _MIRRORED_CHANGES and pair_m.std(axis=1).min() > 1e-6:
                correlations.append(np.corrcoef(pair_m)[0, 1])
        return len(correlations) >= 2 and np.median(correlations) < _MIRRORED_CORRELATION


def _neighbours(points: np.ndarray) -> np.ndarray:
    """Each well's nearest others, as (well, neighbour). Without coordinates, those beside it in the table."""
    if np.isnan(points).any():
        points = np.column_stack([np.linspace(0, 360, len(points), endpoint=False), np.zeros(len(points))])
    near = nearest(points, points, _NEIGHBOURS + 1)[1]
    # Among wells at one spot, the nearest need not be the well itself.
    own_last = np.argsort(near == np.arange(len(points))[:, None], axis=1, kind="stable")
    return np.take_along_axis(near, own_last, axis=1)[:, :-1]


def _median(values: np.ndarray) -> np.ndarray:
    """Of each row's known values; NaN, and no warning, where there is none."""
    ordered, count = np.sort(values), np.isfinite(values).sum(axis=1, keepdims=True)
    return np.take_along_axis(ordered, np.hstack([(count - 1) // 2, count // 2]), axis=1).mean(axis=1)
