"""Real studies, run through the workflow as a user would run them."""

import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import yaml
from snakemake.utils import update_config
from studies import LOCALLY, snakemake_command

from phreatic.config.file import CONFIG_FILE, read_config


@dataclass
class Cases:
    folder: Path
    runs: Path
    finished: set[Path] = field(default_factory=set)

    def config(self, name: str) -> dict:
        return read_config(self.folder / name / CONFIG_FILE)

    def truth(self, name: str, file: str) -> pd.DataFrame:
        return read_table(self.folder / name / "truth" / file)

    def results(self, name: str, target: str, variant: str = "", **changes: dict) -> Path:
        """The results folder of a case. A named variant has `changes` laid over the case's config."""
        study = self.runs / "-".join(filter(None, [name, variant]))
        if study / target not in self.finished:
            if not study.exists():
                shutil.copytree(self.folder / name / "data", study / "data", copy_function=shutil.copyfile)
                (study / CONFIG_FILE).parent.mkdir()
            update_config(config := self.config(name), changes)
            (study / CONFIG_FILE).write_text(yaml.safe_dump(config))
            run = subprocess.run(snakemake_command(study, target, *LOCALLY), capture_output=True, text=True)
            if run.returncode:
                sys.exit(run.stderr[-5000:])
            self.finished.add(study / target)
        return study / "results"


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"well_id": str})


def shown(value: float, form: str = ".2f") -> str:
    """A figure for a cell, which stays empty where there is none."""
    return "" if pd.isna(value) else format(value, f"z{form}")


def joined(values: list[float], form: str = ".2f") -> str:
    return " / ".join(shown(value, form) for value in values)
