"""Kill a run at ten random moments and restart it: python benchmarks/restart.py [STUDY] [--seed N]

It must end with the results of an unbroken run, having trained no finished chunk twice.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from studies import LOCALLY, assert_same_results, make_study, snakemake_command

KILLS = 10


def run(study, kill_when=lambda: False):
    """Start as docs/clusters.md says to after a kill. Returns whether the run was killed."""
    subprocess.run(snakemake_command(study, "--unlock"), capture_output=True, check=True)
    command, output = snakemake_command(study, *LOCALLY), study / "snakemake.txt"
    with output.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True)
    try:
        while process.poll() is None and not kill_when():
            time.sleep(0.05)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    assert process.wait() in (0, -signal.SIGKILL), output.read_text()[-5000:]
    return process.returncode != 0


def jobs_done(study):
    return sum(1 for _ in study.glob("results/benchmarks/**/*.tsv"))


def soon_after(study, jobs, delay_s):
    """True from `delay_s` after `jobs` jobs are done, which spreads the kills over the whole run."""
    reached = []

    def due():
        if not reached and jobs_done(study) >= jobs:
            reached.append(time.monotonic())
        return bool(reached) and time.monotonic() > reached[0] + delay_s

    return due


def finished_chunks(study):
    return {path: path.stat().st_mtime_ns for path in study.glob("results/work/networks/**/*.safetensors")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", default="demo")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, chunks, kills = random.Random(options.seed), {}, 0
    with tempfile.TemporaryDirectory() as folder:
        whole, broken = (make_study(options.study, Path(folder, name)) for name in ("whole", "broken"))
        start = time.monotonic()
        run(whole)
        job_s = (time.monotonic() - start) / jobs_done(whole)
        for jobs in sorted(rng.sample(range(jobs_done(whole) - 1), KILLS)):
            kills += run(broken, soon_after(broken, jobs, rng.uniform(0, 2 * job_s)))
            chunks = finished_chunks(broken) | chunks
        run(broken)
        retrained = chunks.items() - finished_chunks(broken).items()
        assert not retrained, f"Trained again: {retrained}"
        files = assert_same_results(whole, broken)
    print(json.dumps({"kills": kills, "chunks_kept": len(chunks), "files_equal": files}))


if __name__ == "__main__":
    main()
