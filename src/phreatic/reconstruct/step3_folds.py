"""Step 3: the training period, the pixels to map, and what each fit within that period may see.

`final` sees every training reading, and `paper` the first 80% of the months read. Validation hides
the earliest months and, fold by fold, blocks of neighbouring wells. Networks are costly, so they
are fitted to the first fold alone, which is the fit named `validation`.
"""

import logging

import numpy as np
import xarray as xr

from phreatic.errors import InputError
from phreatic.evaluation.splits import spatial_folds
from phreatic.interpolation.distance import nearest
from phreatic.interpolation.methods import MIN_WELLS, merge_spots
from phreatic.interpolation.pixels import centres, on_grid
from phreatic.reconstruct.step1_predictors import Period, Predictors, months_of
from phreatic.reconstruct.step2_wells import WellRecord, network_months
from phreatic.sources.region import Region
from phreatic.spacetime.places import MIN_READINGS

FOLDS = 5
WELLS_PER_BLOCK = 4
HIDDEN_SHARE = 0.4
PAPER_SHARE = 0.8
MIN_MONTHS = 24
MIN_MONTHS_LEFT = 18
MIN_HIDDEN_READINGS = 20

log = logging.getLogger(__name__)


class Fits(WellRecord):
    """The record of the training period. A well with under three of its months has no level here."""

    __slots__ = ()
    seen: xr.DataArray
    """On (fit, time, well): the readings that a fit may see."""
    hidden_month: xr.DataArray
    """On (fit, time)."""
    pixels: xr.DataArray
    """On (fit, lat, lon): those that a fit must estimate."""
    fold: xr.DataArray
    """The fold that hides each well, or -1."""
    well_distance_km: xr.DataArray

    @property
    def mapped(self) -> xr.DataArray:
        return self.pixels.sel(fit="final", drop=True)


def plan_fits(
    wells: WellRecord,
    region: Region,
    predictors: Predictors,
    training: Period | None,
    max_distance_km: float | None,
    seed: int,
) -> Fits:
    """Without `training`, the period runs from the first reading that the predictors cover to the last."""
    if training:
        predictors.require(months_of(training), "training")
    read_months = wells.indexes["time"][wells.read.any(axis=1)].intersection(predictors.months)
    span = read_months if len(read_months) else predictors.months
    level_m = wells.level_m.reindex(time=months_of(training or (span[0], span[-1])))
    used = level_m.count("time").values >= MIN_READINGS
    _require_wells(wells, used, level_m.indexes["time"].strftime("%Y-%m"))
    level_m = level_m.where(xr.DataArray(used, dims="well"))

    read = level_m.notnull().values
    earliest, latest = _hidden_months(read, level_m.indexes["time"].strftime("%Y-%m"))
    fold = np.full(len(used), -1)
    fold[used] = _folds(read[~earliest][:, used], wells.points[used], seed)
    hidden_month = np.stack([np.zeros_like(earliest), latest, earliest])
    seen = read & ~hidden_month[:, :, None]
    seen[2] &= fold != 0

    mapped, distance_km = _pixels_to_map(wells, region, predictors, max_distance_km)
    about = {"units": "km", "long_name": "distance to the nearest well"}
    variables = {
        "level_m": level_m,
        "seen": (("fit", "time", "well"), seen),
        "hidden_month": (("fit", "time"), hidden_month),
        "pixels": (("fit", "lat", "lon"), np.stack([mapped, mapped, wells.pixels_holding(used)])),
        "fold": ("well", fold),
        "well_distance_km": (("lat", "lon"), distance_km, about),
    }
    return Fits(variables, {"fit": ["final", "paper", "validation"], "lat": wells.lat, "lon": wells.lon})


def _pixels_to_map(
    wells: WellRecord, region: Region, predictors: Predictors, max_distance_km: float | None
) -> tuple[xr.DataArray, np.ndarray]:
    """A pixel needs predictors, and a well near enough in its own valley."""
    known = wells.read.sum(axis=0) >= MIN_READINGS
    held, land = wells.pixels_holding(known), predictors.value.notnull().all(["time", "predictor"])
    wanted, distance_km = (region.inside & land) | held, np.full(held.shape, np.nan, "float32")
    for valley in np.unique(wells.valley.values[known]):
        mask, points = (
            wanted & (region.valley == valley),
            wells.points[known & (wells.valley.values == valley)],
        )
        distance_km = np.fmin(distance_km, on_grid(nearest(centres(mask), points, 1)[0][:, 0], mask))
    mapped = (wanted & (distance_km <= (max_distance_km or np.inf))) | held
    log.info("%d of the region's %d pixels are mapped", (mapped & region.inside).sum(), region.inside.sum())
    return mapped, distance_km


def _require_wells(wells: WellRecord, used: np.ndarray, months: np.ndarray) -> None:
    log.info(
        "%d wells lie in or beside the region, and %d were read in the training period", len(used), used.sum()
    )
    if used.sum() <= MIN_WELLS:
        raise InputError(
            f"A reconstruction needs {MIN_WELLS + 1} wells in the region that were read in {MIN_READINGS} "
            "months "
            f"from {months[0]} to {months[-1]}. {len(used)} wells lie in the region, and {used.sum()} of "
            "them were. "
            f"The grid spans {wells.lon.values[0]:g} to {wells.lon.values[-1]:g}°E and "
            f"{wells.lat.values[0]:g} to {wells.lat.values[-1]:g}°N. "
            "Check the wells' coordinates and wells.crs, "
            "the region, and reconstruct.training. For years without GRACE, set reconstruct.predictors to "
            "[season]."
        )


def _hidden_months(read: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The earliest block, which validation hides, and the latest, which the paper's protocol hides."""
    first, last = np.flatnonzero(read.any(axis=1))[[0, -1]]
    span, month = last - first + 1, np.arange(len(read))
    if span < MIN_MONTHS:
        raise InputError(
            f"The readings in reconstruct.training span {span} months ({labels[first]} to {labels[last]}), "
            "which leaves too few to hide for validation. "
            f"Give a training period with {MIN_MONTHS} months of readings."
        )
    # A few early wells must not be all that validation is judged on: start where the network does.
    well_read = network_months(read)
    start = well_read[0]
    # Nor may a few late wells be all that is left to fit: enough must still have readings to come.
    to_come = read[::-1].cumsum(axis=0)[::-1]
    stop, latest_end = (((to_come >= n).sum(axis=1) > MIN_WELLS).sum() for n in (1, MIN_READINGS))
    end = min(start + round(HIDDEN_SHARE * max(stop - start, 0)), last + 1 - MIN_MONTHS_LEFT, latest_end - 1)
    earliest = month < end
    scored = read[earliest][:, read[~earliest].any(axis=0)].sum()
    if scored < MIN_HIDDEN_READINGS:
        raise InputError(
            f"Validation hides the months before {labels[end]}, but they hold only {scored} monthly "
            f"values of wells that were also read later; it needs {MIN_HIDDEN_READINGS}. "
            "Lengthen reconstruct.training, or add wells."
        )
    # Counting only the months that were read keeps a long gap from being all that the paper's fit sees.
    return earliest, month >= well_read[int(PAPER_SHARE * len(well_read))]


def _folds(read: np.ndarray, points: np.ndarray, seed: int) -> np.ndarray:
    """Each well's fold, from what was `read` after the hidden months. Every fold leaves enough to map."""
    active = read.sum(axis=0) >= MIN_READINGS
    # A sparse network may need its wells hidden one at a time.
    for blocks in (max(len(points) // WELLS_PER_BLOCK, 2 * FOLDS), len(points)):
        fold = spatial_folds(points, FOLDS, blocks, seed)
        left = [points[active & (fold != number)] for number in np.unique(fold)]
        if all(len(merge_spots(part.T, part)[1]) >= MIN_WELLS for part in left):
            return fold
    raise InputError(
        f"Too few wells at different spots were read in the later part of reconstruct.training "
        f"({active.sum()}): validation hides some and needs {MIN_WELLS} to remain. "
        "Add wells, or end the period when they end."
    )
