"""Time every rule, and find its peak memory: python benchmarks/workflow.py [STUDY ...]

A study is a folder, `demo`, or a generated `reconstruct-1x`, `reconstruct-10x`, `forecast-1x` or
`forecast-10x`. Each runs from nothing in a temporary folder, on two cores. Needs Linux.
"""

import argparse
import contextlib
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
from studies import LOCALLY, make_study, snakemake_command


def watch(run, study):
    """Each rule's CPU time and peak memory. Snakemake's own samples are too far apart."""
    logs, jobs = study.resolve() / "results/logs", {}
    while run.poll() is None:
        time.sleep(0.2)
        for process in psutil.Process(run.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error, OSError, TypeError):  # it has just ended
                for file in process.open_files():
                    if Path(file.path).is_relative_to(logs):
                        jobs[process.pid] = {"rule": _rule(Path(file.path), logs)} | _usage(process)
    usage = pd.DataFrame(jobs.values()).groupby("rule")
    return usage.agg({"cpu_s": "sum", "peak_mb": "max"}).round(1)


def _usage(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    peak_mb = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) // 1024
    return {"cpu_s": sum(process.cpu_times()[:4]), "peak_mb": peak_mb}


def _rule(path, folder):
    return Path(path.relative_to(folder).parts[0]).stem


def time_rules(study):
    """A row per rule, and the seconds of the whole run and of a dry run before it."""
    command, output = snakemake_command(study, *LOCALLY), study / "snakemake.txt"
    start = time.perf_counter()
    subprocess.run([*command, "--dry-run"], capture_output=True)
    middle = time.perf_counter()
    with output.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as run:
        memory = watch(run, study)
    totals = {"dry_run_s": round(middle - start, 1), "run_s": round(time.perf_counter() - middle, 1)}
    if run.returncode:
        sys.exit(output.read_text()[-5000:])
    folder = study / "results/benchmarks"
    jobs = pd.concat(pd.read_table(path).assign(rule=_rule(path, folder)) for path in folder.rglob("*.tsv"))
    rules = jobs.groupby("rule").s.agg(jobs="size", seconds="sum").round(1).join(memory)
    return rules.sort_values("seconds", ascending=False), totals | {"peak_mb": int(rules.peak_mb.max())}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["demo"])
    timed, summary = {}, {}
    for name in parser.parse_args().studies:
        with tempfile.TemporaryDirectory() as folder:
            timed[name], summary[name] = time_rules(make_study(name, Path(folder)))
        if name.endswith("-10x") and (small := name.replace("-10x", "-1x")) in timed:
            timed[name]["times_1x"] = (timed[name].seconds / timed[small].seconds).round(1)
            summary[name]["worst_times_1x"] = timed[name].times_1x.max()
        print(f"\n{name}\n{timed[name].to_string()}", flush=True)
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
