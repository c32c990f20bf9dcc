"""The demo gives the same results through a real SLURM as locally.

Run it as root: tests/slurm/cluster.sh .venv/bin/python tests/slurm/check_demo.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent.resolve()
sys.path.append(str(HERE.parents[1] / "benchmarks"))

from studies import LOCALLY, ROOT, assert_same_results, make_study, snakemake_command  # noqa: E402

# This cluster keeps no accounts, and no queue holds its jobs up.
CLUSTER = [
    *("--profile", ROOT / "profiles/slurm", "--retries", "0", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
]


def run(study, *options):
    command = snakemake_command(study, "--configfile", HERE / "small.yaml", *options)
    done = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=1800)
    failed_jobs = [log.read_text()[-3000:] for log in study.glob(".snakemake/slurm_logs/**/*.log")]
    assert done.returncode == 0, "\n".join([done.stdout[-5000:], *failed_jobs])
    return done.stdout


with tempfile.TemporaryDirectory() as folder:
    cluster, local = (make_study("demo", Path(folder, name)) for name in ("cluster", "local"))
    run(cluster, *CLUSTER)
    assert "Nothing to be done" in (plan := run(cluster, *CLUSTER, "--dry-run")), plan
    run(local, *LOCALLY)
    files = assert_same_results(cluster, local)

columns = "--Format=Comment:100 ,State:12 ,NumCPUs:4 ,MinMemory:8 ,TimeLimit:10 ,tres-per-job"
queue = subprocess.check_output(["squeue", "--states=all", "--noheader", columns], text=True)
jobs = [line.split() for line in queue.splitlines()]
print(*("\t".join(job) for job in jobs), sep="\n")
assert {job[1] for job in jobs} == {"COMPLETED"}
with_gpu = [job[0] for job in jobs if "gpu" in job[-1]]
assert len(with_gpu) == 3, f"Expected two parts of one network and one forecaster on GPUs: {with_gpu}"
print(f"{len(jobs)} SLURM jobs wrote the same {files} grids and tables as a local run")
