import hashlib
import os
from pathlib import Path

from phreatic.fingerprint import code_fingerprint

ROOT = Path(workflow.current_basedir).parents[1]
ENVIRONMENT = str(ROOT / "envs" / "phreatic.yaml")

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


def checksum(path):
    return Path(path).exists() and hashlib.sha256(Path(path).read_bytes()).hexdigest()


def fingerprint(script):
    return code_fingerprint(ROOT / "workflow" / "scripts" / f"{script}.py")
