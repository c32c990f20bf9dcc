"""Which wells take part, and what each fit may see of them.

`final` sees every training reading, and `paper` the first 80% of the months read. Validation hides
the earliest months and, fold by fold, blocks of neighbouring wells. Networks are costly, so they
are fitted to the first fold alone, which is the fit named `validation`.
"""

import logging

import numpy as np
import xarray as xr
from scipy.ndimage import binary_dilation

from phreatic.errors import InputError
from phreatic.evaluation.splits import spatial_folds
from phreatic.interpolation.distance import nearest
from phreatic.interpolation.methods import MIN_WELLS, merge_spots
from phreatic.interpolation.pixels import centres, holds_well, on_grid, well_points
from phreatic.longitudes import around
from phreatic.reconstruct.predictors import months_of

FOLDS = 5
WELLS_PER_BLOCK = 4
HIDDEN_SHARE = 0.4
PAPER_SHARE = 0.8
MIN_MONTHS = 24
MIN_MONTHS_LEFT = 18
MIN_READINGS = 3  # monthly values of one well: fewer give a datum and little else
MIN_HIDDEN_READINGS = 20
NETWORK_SHARE = 0.25  # of the fullest month's wells: with fewer, a month does not stand for the network
USED = "used"

log = logging.getLogger(__name__)


def locate_wells(monthly: xr.Dataset, region: xr.Dataset, training: tuple[str, str]) -> xr.Dataset:
    """The training months' readings, with each well's pixel and its `status`."""
    level_m = monthly["level_m"].reindex(time=months_of(training))
    wells = level_m.rename(lon="well_lon", lat="well_lat").to_dataset()
    lon = around(wells.well_lon, float(region.lon.mean()))
    row = region.indexes["lat"].get_indexer(wells.well_lat.values, method="nearest")
    column = region.indexes["lon"].get_indexer(lon, method="nearest")
    # The outline cuts through the pixels next to those inside. Far wells land in the halo's outer ring.
    near = binary_dilation(region["inside"].values, np.ones((3, 3), dtype=bool))[row, column]
    status = np.select(
        [~near, level_m.count("time").values < MIN_READINGS],
        ["outside the region", f"read in under {MIN_READINGS} training months"],
        USED,
    )
    per_well = {"well_lon": lon, "row": row, "column": column, "status": status}
    wells = wells.assign_coords({name: ("well", values) for name, values in per_well.items()})
    return wells.assign_coords(lat=region.lat, lon=region.lon)


def plan_fits(
    wells: xr.Dataset, region: xr.Dataset, predictors: xr.Dataset, max_distance_km: float | None, seed: int
) -> xr.Dataset:
    """Add `seen`, `hidden_month`, `pixels` and `fold` to the wells that `locate_wells` found usable."""
    wells = _usable(wells)
    read, points = wells["level_m"].notnull().values, well_points(wells)
    earliest, latest = _hidden_months(read, wells.indexes["time"].strftime("%Y-%m"))
    fold = _folds(read[~earliest], points, seed)
    hidden_month = np.stack([np.zeros_like(earliest), latest, earliest])
    seen = read & ~hidden_month[:, :, None]
    seen[2] &= fold != 0

    held = holds_well(wells)
    land = predictors["value"].notnull().all(["time", "predictor"])
    mapped = (region["inside"] & land) | held
    distance_km = on_grid(nearest(centres(mapped), points, 1)[0][:, 0], mapped)
    mapped = (mapped & (distance_km <= (max_distance_km or np.inf))) | held
    log.info("%d of the region's %d pixels are mapped", mapped.sum(), region["inside"].sum())
    return wells.assign(
        seen=(("fit", "time", "well"), seen),
        hidden_month=(("fit", "time"), hidden_month),
        pixels=(("fit", "lat", "lon"), np.stack([mapped, mapped, held])),
        fold=("well", fold),
        well_distance_km=(
            ("lat", "lon"),
            distance_km,
            {"units": "km", "long_name": "distance to the nearest well"},
        ),
    ).assign_coords(fit=["final", "paper", "validation"])


def fold_readings(fits: xr.Dataset, fold: int) -> xr.DataArray:
    """The levels that a validation fold may see."""
    return fits["level_m"].where(
        ~fits["hidden_month"].sel(fit="validation", drop=True) & (fits["fold"] != fold)
    )


def network_months(read: np.ndarray) -> np.ndarray:
    """The indices of the months of `read` (time, well) in which more than a few wells were."""
    count = read.sum(axis=1)
    return np.flatnonzero(count >= NETWORK_SHARE * count.max())


def _usable(wells: xr.Dataset) -> xr.Dataset:
    counts = wells["status"].to_series().value_counts()
    summary = "; ".join(f"{count} {status}" for status, count in counts.items())
    log.info("Wells: %s", summary)
    used = wells.isel(well=(wells["status"] == USED).values)
    if used.sizes["well"] <= MIN_WELLS:
        raise InputError(
            f"A reconstruction needs {MIN_WELLS + 1} wells in the region that were read in the training "
            f"period (wells: {summary}). The grid spans "
            f"{wells.lon.values[0]:g} to {wells.lon.values[-1]:g}°E and "
            f"{wells.lat.values[0]:g} to {wells.lat.values[-1]:g}°N. "
            "Check the wells' coordinates and wells.crs, the region, and reconstruct.training."
        )
    return used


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
