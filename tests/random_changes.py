"""A small study that is changed at random, and must then give the results of a fresh run."""

import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import geopandas
import yaml

from phreatic.demo.basin import synthetic_basin, write_basin

ROOT = Path(__file__).parents[1]
STORAGE = {
    "region": {"outline": "data/outline.geojson"},
    "grace": {"source": "file", "path": "data/grace.nc"},
    "land": {"source": "file", "path": "data/gldas.nc"},
}
WEATHER = {"weather": {"source": "file", "path": "data/weather.csv"}}
# The first two cost a few seconds a run.
SECTIONS = {
    "weather": WEATHER,
    "region": {"region": {"outline": "data/outline.geojson"}},
    "forecast": WEATHER
    | {"forecast": {"test": ["2023-03-01", "2023-09-30"], "horizon": 2, "models": ["ridge"]}},
    "water_table": {"water_table": {"months": ["2021-04", "2023-04"], "scores": False}},
    "simulate": WEATHER | {"simulate": {}},
    "storage": STORAGE,
    "reconstruct": STORAGE | {"reconstruct": {"interpolation": ["idw"]}},
}
# Records of how a run went, and the history of forecasts.
NOT_COMPARED = {".receipts", "logs", "benchmarks", "work", "issued"}


class ChangingStudy:
    def __init__(self, folder, seed, sections):
        self.home, self.folder, self.rng = folder, folder / "study", random.Random(seed)
        self.sections, self.chosen, self.unit, self.overlay = sections, set(sections), "m", []
        self.edits, self.history = set(), []
        basin = synthetic_basin(extent_deg=(1, 0.75), wells=8, years=4)
        write_basin(replace(basin, weather=basin.weather.query("date >= '2018-10-01'")), self.folder / "data")
        (self.folder / "data/levels").mkdir()
        (self.folder / "data/levels.csv").rename(self.folder / "data/levels/first.csv")
        (self.folder / "config").mkdir()
        self.changes = [getattr(self, name) for name in dir(self) if name.startswith("change_")]

    def change(self, count):
        for change in self.rng.sample(self.changes, count):
            self.history.append(change.__name__)
            change()

    def change_a_reading_but_not_the_files_size_or_date(self):
        path = self.folder / "data/levels/first.csv"
        before, lines = path.stat(), path.read_text().splitlines(keepends=True)
        row = self.rng.choice([row for row, line in enumerate(lines) if "." in line])
        whole, decimals = lines[row].split(".")
        lines[row] = f"{whole}.{(int(decimals[0]) + 1) % 10}{decimals[1:]}"
        path.write_text("".join(lines))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def change_the_files_in_a_folder(self):
        if (path := self.folder / "data/levels/second.csv").exists():
            path.unlink()
        else:
            path.write_text("well_id,date,level\nW1,2023-11-01,13.1\n")
            os.utime(path, (10**9, 10**9))

    def change_every_date(self):
        for path in self.folder.rglob("*"):
            os.utime(path, (date := self.rng.randrange(10**9, 2**32), date))

    def change_the_outline(self):
        path = self.folder / "data/outline.geojson"
        geopandas.read_file(path).scale(0.95, 0.95).to_file(path)
        os.utime(path, (10**9, 10**9))

    def change_the_unit(self):
        self.unit = "ft" if self.unit == "m" else "m"

    def change_the_sections(self):
        self.chosen ^= {self.rng.choice(self.sections)}

    def change_the_overlay(self):
        self.overlay = self.rng.choice([["--config", "seed=1"], ["--config", "wells={screen: false}"], []])

    def change_place(self):
        ignore = shutil.ignore_patterns(*[".snakemake"] * self.rng.randrange(2))
        copy = self.home / f"copy-{len(self.history)}"
        self.folder = shutil.copytree(self.folder, copy, ignore=ignore, copy_function=shutil.copy)

    def change_a_result_by_hand(self):
        tables = [x for x in results_of(self.folder) if x.suffix == ".csv"]
        path = self.folder / "results" / self.rng.choice(tables)
        if path.read_text() not in self.edits:
            path.unlink()
            if self.rng.random() < 0.5:
                self.edits.add(text := f"edited {len(self.history)}")
                path.write_text(text)

    def command(self, *targets, folder=None):
        config = {
            "name": "Changing basin",
            "wells": {
                "sites": "data/wells.csv",
                "levels": "data/levels",
                "measure": "depth",
                "unit": self.unit,
            },
        }
        for name in sorted(self.chosen):
            config |= SECTIONS[name]
        ((folder := folder or self.folder) / "config/config.yaml").write_text(yaml.safe_dump(config))
        options = ["-s", ROOT / "Snakefile", "--directory", folder, "--cores", "2", *self.overlay]
        return [sys.executable, "-m", "snakemake", *targets, *options]

    def run(self, *targets, folder=None):
        self.history.append(f"run {targets}")
        done = subprocess.run(self.command(*targets, folder=folder), capture_output=True, text=True)
        assert not done.returncode, (self.history, done.stderr[-3000:])
        return done.stdout + done.stderr

    def assert_as_fresh(self):
        """Returns how many files were compared."""
        self.run()
        assert "Nothing to be done" in self.run("--dry-run"), self.history
        fresh = self.home / f"fresh-{len(self.history)}"
        for part in ("config", "data"):
            shutil.copytree(self.folder / part, fresh / part)
        self.run(folder=fresh)
        found, wanted = results_of(self.folder), results_of(fresh)
        assert not (differing := {x for x in found | wanted if found.get(x) != wanted.get(x)}), (
            differing,
            self.history,
        )
        assert self.edits <= {file.read_text() for file in self.folder.glob("earlier_results/**/*.csv")}
        return len(found)


def results_of(study):
    """Each file's bytes, but for a GeoPackage's, which hold its time of writing."""
    files = sorted(
        file.relative_to(study / "results") for file in study.glob("results/**/*") if file.is_file()
    )
    return {
        file: file.suffix == ".gpkg" or (study / "results" / file).read_bytes()
        for file in files
        if NOT_COMPARED.isdisjoint(file.parts)
    }
