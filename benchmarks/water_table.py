"""Time the water table beside PyKrige, or score it on real studies.

    python benchmarks/water_table.py [--large]       one map beside PyKrige's; also 10,000 wells and 50 months
    python benchmarks/water_table.py STUDY...        errors at wells hidden at random, and in blocks

Times are CPU seconds. PyKrige is timed with all wells, where they fit in memory, and with the same number of
neighbours as ours. Both sides give an estimate and its error in every cell.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
from pykrige import OrdinaryKriging
from scipy.cluster.vq import kmeans2

import phreatic
from phreatic.command.checks.records import check_wells
from phreatic.config.file import CONFIG_FILE, read_config
from phreatic.config.study import load_study
from phreatic.water_table.field import NEIGHBOURS
from phreatic.water_table.step1_networks import survey
from phreatic.water_table.step4_scores import FOLDS, hidden_estimates, score_table
from phreatic.wells.hindsight.chain import screen_with_hindsight

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from planted_aquifer import PlantedAquifer

BLOCKS = 40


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


def cross_validate(folder):
    study = load_study(read_config(folder / CONFIG_FILE), folder)
    with chdir(folder):
        wells = screen_with_hindsight(check_wells(study, None))
        network = max(
            survey(wells, terrain=study.water_table and study.water_table.terrain).networks,
            key=lambda one: len(one.points),
        )
    blocks = kmeans2(network.points, min(BLOCKS, len(network.points) // 2), minit="++", seed=0)[1]
    for hiding, fold in (("at random", None), ("in blocks", blocks % FOLDS)):
        scores = score_table(hidden_estimates([network], fold=fold)).query("distance == 'all'")
        print(folder.name, hiding)
        print(
            scores[["model", "wells", "median_error_m", "mean_error_m", "coverage"]]
            .round(2)
            .to_string(index=False),
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="*")
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    for study in options.studies:
        cross_validate(study)
    with tempfile.TemporaryDirectory() as folder:
        if options.large:
            print(json.dumps(large(folder)), flush=True)
        if not options.studies:
            beside_pykrige(30, 20, folder)  # loads libraries and compiled code
            for count, side in [(300, 400), (2000, 200), *[(10_000, 1000)] * options.large]:
                print(json.dumps(beside_pykrige(count, side, folder)), flush=True)


if __name__ == "__main__":
    main()
