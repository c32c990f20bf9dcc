"""Part of one well's record in another unit, as when an export in centimetres is joined to one in metres."""

import numpy as np

from phreatic.wells.hindsight.hydrograph import Hydrograph
from phreatic.wells.records import GROSS_M
from phreatic.wells.units import TIMES_METRES

_MIN_READINGS = 3


def in_another_unit(well: Hydrograph, ground_m: float) -> np.ndarray:
    """The readings that are far larger and livelier than the rest, and run on from them once converted.

    A new datum, by contrast, leaves a well's changes as large as they were.
    """
    for written_m in (well.level_m, ground_m - well.level_m):
        if np.ptp(written_m) > GROSS_M and (large := _far_larger(np.abs(written_m))).any():
            large_m, small_m = (np.abs(np.diff(written_m[rows])) for rows in (large, ~large))
            for times in TIMES_METRES.values():
                joins_m = np.abs(np.diff(np.where(large, written_m / times, written_m)))[np.diff(large)]
                runs_on = np.median(joins_m) < 3 * np.quantile(small_m, 0.9) + 0.5
                if runs_on and np.median(large_m) > np.sqrt(times) * np.median(small_m):
                    return large
    return np.zeros(len(well), bool)


def _far_larger(size_m: np.ndarray) -> np.ndarray:
    """The values beyond the widest empty stretch by ratio, if that is gross and has a few on each side."""
    ordered_m = np.sort(size_m)
    # Half a metre keeps readings near zero from making a wide stretch.
    ratios = np.diff(np.log(ordered_m + 0.5)) * (np.diff(ordered_m) > GROSS_M)
    large = size_m > ordered_m[np.argmax(ratios)]
    return large & (ratios.any() and min(large.sum(), (~large).sum()) >= _MIN_READINGS)
