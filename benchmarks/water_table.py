"""Time the water table beside PyKrige: python benchmarks/water_table.py [--large]

--large adds 10,000 wells, 50 months and a million cells.

Times are CPU seconds. PyKrige is timed with all wells, where they fit in memory, and with the same number of
neighbours as ours. Both sides give an estimate and its error in every cell.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from pykrige import OrdinaryKriging

import phreatic
from phreatic.water_table.field import NEIGHBOURS

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from planted_aquifer import PlantedAquifer


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), round(time.process_time() - start, 2)


def fitted(planted, wells, side, folder, **settings):
    terrain = planted.write_terrain(Path(folder, "dem.tif"), pixels=side)
    job = phreatic.WaterTable(terrain=terrain, resolution=planted.width / side, **settings)
    return timed(job.fit, wells, {"bounds": planted.bounds})


def beside_pykrige(count, side, folder):
    planted = PlantedAquifer(months=1)
    sites = planted.sites(count)
    heads = planted.heads(sites, 0.3)
    model, fit_s = fitted(planted, phreatic.Wells.of(heads, sites), side, folder, scores=False)
    maps, map_s = timed(model.maps)
    lon, lat = np.meshgrid(maps.lon, maps.lat)
    truth_m, east = planted.head_m(lon, lat, 0), np.cos(np.radians(planted.south))
    theirs, their_fit_s = timed(
        OrdinaryKriging, sites["lon"] * east, sites["lat"], heads.iloc[0], "spherical"
    )
    result = {"wells": count, "cells": side**2, "fit_s": fit_s, "map_s": map_s, "pykrige_fit_s": their_fit_s}
    ways = {"window": ("C", NEIGHBOURS)} | (
        {"all_wells": ("vectorized", None)} if count * side**2 < 1e8 else {}
    )
    for name, way in ways.items():
        (head_m, _), result[f"pykrige_{name}_s"] = timed(
            theirs.execute, "points", lon.ravel() * east, lat.ravel(), None, *way
        )
    errors_m = {"error_m": maps["head"].values[0], "pykrige_error_m": np.reshape(head_m, lon.shape)}
    return result | {
        name: round(float(np.nanmean(np.abs(one - truth_m))), 2) for name, one in errors_m.items()
    }


def large(folder):
    planted = PlantedAquifer(months=50)
    months = planted.time.strftime("%Y-%m").tolist()
    model, fit_s = fitted(planted, planted.wells(10_000), 1000, folder, months=months, specific_yield=0.1)
    asked = model.maps, model.site_table, model.change_maps, model.storage
    result = {"fit_and_score_s": fit_s} | {f"{ask.__name__}_s": timed(ask)[1] for ask in asked}
    return result | {"peak_gb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 2)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.large:
            print(json.dumps(large(folder)), flush=True)
        beside_pykrige(30, 20, folder)  # loads libraries and compiled code
        for count, side in [(300, 400), (2000, 200), *[(10_000, 1000)] * options.large]:
            print(json.dumps(beside_pykrige(count, side, folder)), flush=True)


if __name__ == "__main__":
    main()
