"""Time kriging beside PyKrige called month by month: python benchmarks/kriging.py [--quick] [--large]

The size is the Yellow River paper's, with 15% of the readings missing at random. Both sides give
estimates and variances. Ours also fits the variogram, which PyKrige is handed.
"""

import argparse
import json
import time

import numpy as np
from pykrige import OrdinaryKriging

from phreatic.interpolation.distance import EARTH_RADIUS_KM
from phreatic.interpolation.methods import interpolate
from phreatic.interpolation.variogram import fit_variogram


def network(wells, pixels, months):
    """Smooth fields plus noise, read at wells among quarter-degree pixels."""
    rng = np.random.default_rng(0)
    side = int(np.ceil(pixels**0.5))
    targets = [96, 20] + np.column_stack(np.divmod(np.arange(pixels), side)) / 4
    points = rng.uniform(targets.min(axis=0), targets.max(axis=0), (wells, 2))
    waves = np.cos(rng.normal(size=(50, 2)) @ points.T + rng.uniform(0, 7, (50, 1)))
    values = rng.normal(0, 0.2, (months, 50)) @ waves + rng.normal(0, 0.5, (months, wells))
    return np.where(rng.random(values.shape) < 0.15, np.nan, values), points, targets


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def with_pykrige(values, points, targets, variogram, sizes):
    for month, size in zip(values, sizes, strict=False):
        read = np.isfinite(month)
        yield OrdinaryKriging(
            *points[read].T,
            month[read],
            variogram_model="spherical",
            variogram_parameters={
                "psill": size * variogram.partial_sill,
                "range": np.degrees(variogram.range_km / EARTH_RADIUS_KM),
                "nugget": size * variogram.nugget,
            },
            coordinates_type="geographic",
        ).execute("points", *targets.T)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="12 months in place of 61")
    parser.add_argument("--large", action="store_true", help="also 10,000 wells, 15,000 pixels, 250 months")
    options = parser.parse_args()

    values, points, targets = network(1100, 1277, 12 if options.quick else 61)
    ours, ours_s = timed(interpolate, "kriging", values, points, targets)
    theirs, theirs_s = timed(list, with_pykrige(values, points, targets, *fit_variogram(values, points)))
    difference = np.abs(np.stack(ours, axis=1) - np.array(theirs)).max()
    assert difference < 1e-6, f"PyKrige differs by {difference}"
    result = {
        "months": len(values),
        "phreatic_s": ours_s,
        "pykrige_s": theirs_s,
        "speedup": theirs_s / ours_s,
    }
    if options.large:
        large = network(10_000, 15_000, 250)
        result |= {f"large_{name}_s": timed(interpolate, name, *large)[1] for name in ("kriging", "idw")}
    print(
        json.dumps({key: round(value, 2) for key, value in result.items()} | {"max_difference": difference})
    )


if __name__ == "__main__":
    main()
