"""Each well's datum, fitted together with the signal that it shares with other wells.

Subtracting a well's own mean is wrong under a trend: a well that joins late would start near zero
while its neighbours are already low, and the map would jump.
"""

import numpy as np

from phreatic.arrays import mean_over_time
from phreatic.interpolation.distance import nearest

NEIGHBOURS = 10
# A month counts fully toward the period's mean once this share of the fullest month's wells is read.
FULL_MONTH = 0.25


def well_anomalies(level_m: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Anomalies (time, well) and datums (well), in metres, with `level_m` = datum + anomaly.

    The datum is the mean that the well would have had if it had been read in every month in which
    the network was. NaN means not read; a well that was never read has a NaN datum.
    """
    level_m = np.asarray(level_m, dtype=float)
    datum_m = mean_over_time(level_m)
    used = np.isfinite(datum_m)
    if used.sum() > 1:
        datum_m[used] -= _mean_anomaly((level_m - datum_m)[:, used], np.asarray(points)[used])
    return level_m - datum_m, datum_m


def _mean_anomaly(centred_m: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far the months in which each well was read stood above the whole period."""
    read = np.isfinite(centred_m)
    centred_m = np.nan_to_num(centred_m)
    period = np.minimum(read.sum(axis=1), FULL_MONTH * read.sum(axis=1).max())
    # Summed over time against a signal, this gives its mean in the well's months less its overall mean.
    contrast = read / read.sum(axis=0) - (period / period.sum())[:, None]
    signal_m = _regional_signal(centred_m, read)
    local_m = read * (centred_m - signal_m[:, None] + signal_m @ read / read.sum(axis=0))
    return signal_m @ contrast + _local_offset(local_m, read, contrast, points)


def _regional_signal(centred_m: np.ndarray, read: np.ndarray) -> np.ndarray:
    """Month effects of the least-squares fit level = well + month, with the wells eliminated."""
    normal = np.diag(read.sum(axis=1)) - (read / read.sum(axis=0)) @ read.T
    return np.linalg.lstsq(normal, centred_m.sum(axis=1), rcond=1e-10)[0]


def _local_offset(
    local_m: np.ndarray, read: np.ndarray, contrast: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """The same correction for what a well's neighbours share beyond the regional signal."""
    neighbours = nearest(points, points, NEIGHBOURS + 1)[1].T
    local_m, read = np.ascontiguousarray(local_m.T), np.ascontiguousarray(read.T)
    # The 1 shrinks a signal that rests on few neighbours.
    weight = contrast.T / (1 + sum(read[index].astype(np.int8) for index in neighbours))
    direct_m = sum(np.einsum("wt,wt->w", weight, local_m[index]) for index in neighbours)
    coupling = np.array([np.einsum("wt,wt->w", weight, read[index]) for index in neighbours])
    offset_m = np.zeros(len(points))
    for _ in range(50):  # the neighbours' own offsets move their signal in turn
        offset_m = direct_m + (coupling * offset_m[neighbours]).sum(axis=0)
    return offset_m
