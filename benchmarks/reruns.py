"""Change a study at random, and compare it with a fresh run each time: python benchmarks/reruns.py [--seed N]

Between the changes it runs single targets, and kills runs.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from studies import ROOT

sys.path.append(str(ROOT / "tests"))

from random_changes import SECTIONS, ChangingStudy  # noqa: E402


def kill_a_run(study):
    study.history.append("kill")
    process = subprocess.Popen(study.command(), stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        process.wait(study.rng.uniform(2, 15))
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        study.run("--unlock")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=6)
    options, files = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as folder:
        study = ChangingStudy(Path(folder), options.seed, list(SECTIONS))
        study.run()
        for _ in range(options.rounds):
            study.change(3)
            study.run(study.rng.choice(["wells", "weather", "storage", "forecast", "water_table"]))
            study.change(2)
            kill_a_run(study)
            files += study.assert_as_fresh()
    print(json.dumps({"rounds": options.rounds, "changes": 5 * options.rounds, "files_equal": files}))


if __name__ == "__main__":
    main()
