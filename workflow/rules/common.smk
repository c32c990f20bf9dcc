import os
from pathlib import Path

from reruns import Reruns
from warm_start import start_scripts_warm

from phreatic.fingerprint import code_fingerprint

ROOT = Path(workflow.current_basedir).parents[1]
ENVIRONMENT = str(ROOT / "envs" / "phreatic.yaml")

start_scripts_warm(workflow)

# `--cores 8` on two CPUs would otherwise start eight threads.
CPUS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

# Each stage's file adds the results that the config allows.
TARGETS = {
    "storage": [],
    "wells": [],
    "weather": [],
    "reconstruct": [],
    "forecast": [],
    "simulate": [],
    "water_table": [],
    "report": [],
}


def fingerprint(script):
    """For a script that needs to know its own code, as training does to name its chunks."""
    return code_fingerprint(ROOT / "workflow" / "scripts" / f"{script}.py")
