"""Time and memory to read a basin out of global GLDAS granules, beside a plain xarray loop."""

import argparse
import json
import os
import resource
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from phreatic.sources.gldas import FIELDS, FLUXES, SOIL_LAYERS, STORES, read_gldas
from phreatic.sources.raster import Box

BOX = Box(87, 25, 128, 49)  # the Yellow River basin with the margin that smoothing needs
USED = [*SOIL_LAYERS["Noah"], *STORES.values(), "Tair_f_inst"]
USED += [name for field, (name, _) in FLUXES.items() if field in FIELDS]
OTHER_VARIABLES = 26  # a granule has 36; these are left empty to spare the disk


def write_granules(folder: Path, count: int) -> list[str]:
    lat, lon = np.arange(-59.875, 90, 0.25), np.arange(-179.875, 180, 0.25)
    values = np.random.default_rng(0).uniform(10, 100, (lat.size, lon.size))
    land = np.ma.masked_where(np.broadcast_to((lon < 40) | (lon > 140), values.shape), values)  # 28%
    with netCDF4.Dataset(folder / "template", "w") as file:
        for name, axis in {"time": [0], "lat": lat, "lon": lon}.items():
            file.createDimension(name, len(axis))
            file.createVariable(name, "f8", name)[:] = axis
        file["time"].units = "days since 2002-04-01"
        for name in [*USED, *(f"other{number}" for number in range(OTHER_VARIABLES))]:
            variable = file.createVariable(
                name, "f4", ("time", "lat", "lon"), "zlib", fill_value=-9999, chunksizes=(1, *values.shape)
            )
            variable.units = "kg m-2"
            if name in USED:
                variable[0] = land
    paths = [str(folder / f"{number:03}.nc4") for number in range(count)]
    for number, path in enumerate(paths):
        with netCDF4.Dataset(shutil.copy(folder / "template", path), "a") as file:
            file["time"][0] = 30.4375 * number + 15
    return paths


def with_phreatic(paths: list[str]) -> float:
    return float(read_gldas(paths, BOX, FIELDS, min(os.cpu_count() or 1, 4)).soil.mean())


def with_xarray(paths: list[str]) -> float:
    parts = []
    for path in paths:
        with xr.open_dataset(path) as file:
            parts.append(
                file[USED].sel(lon=slice(BOX.west, BOX.east), lat=slice(BOX.south, BOX.north)).load()
            )
    land = xr.concat(parts, "time")
    return float(sum(land[name] for name in SOIL_LAYERS["Noah"]).mean())


def measure(read, paths: list[str]) -> dict[str, float]:
    start = time.perf_counter()
    soil_mm = read(paths)
    seconds = time.perf_counter() - start
    peak_kb = max(
        resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return {"seconds": round(seconds, 2), "peak_mb": round(peak_kb / 1024), "soil_mm": soil_mm}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="36 granules in place of 280, which take 2 GB of disk"
    )
    count = 36 if parser.parse_args().quick else 280
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        paths = write_granules(Path(folder), count)
        for name, read in {"phreatic": with_phreatic, "xarray": with_xarray}.items():
            with ProcessPoolExecutor(1, get_context("fork")) as fresh:  # each has its own peak
                results[name] = fresh.submit(measure, read, paths).result()
    np.testing.assert_allclose(*(result.pop("soil_mm") for result in results.values()), rtol=1e-3)
    speedup = round(results["xarray"]["seconds"] / results["phreatic"]["seconds"], 2)
    whole_mb = round(count * len(USED) * 600 * 1440 * 4 / 2**20)
    print(json.dumps({"granules": count, "whole_globe_mb": whole_mb, **results, "speedup": speedup}))
