import os
import re
import shutil
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
PROFILE = ROOT / "profiles/slurm"
SMALL = Path(__file__).with_name("small.yaml")
PARTS = [f"results/work/networks/kriging/dsff_transformer_kfea/{part}-of-2.nc" for part in (1, 2)]
STUBS = {
    "sbatch": 'echo "$@" >> "$(dirname "$0")/submitted"; exit 1',
    "sinfo": "echo 'main*'",
    "sacct": "",
    "squeue": "",
    "scontrol": "",
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, run_workflow):
    """A demo study with both parts of one network trained, and what the run printed."""
    study = tmp_path_factory.mktemp("demo")
    shutil.copytree(ROOT / "config", study / "config")
    return study, run_workflow(
        study, *PARTS, "--configfile", SMALL, "--set-threads", "train_network=1"
    ).stdout


@pytest.fixture
def on_cluster(tmp_path, run_workflow):
    """Run with the cluster's profile, against an `sbatch` that notes its arguments and refuses."""
    for name, script in STUBS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    options = ["--profile", PROFILE, "--retries", "0", "--keep-going"]
    options += ["--seconds-between-status-checks", "1", "--slurm-init-seconds-before-status-checks", "1"]
    return lambda study, *arguments: run_workflow(study, *arguments, *options, env=env, check=False).stdout


def test_local_jobs_take_turns_on_one_gpu(trained):
    events = re.findall(r"localrule train_network|Finished .*train_network", trained[1])
    assert [event.split()[0] for event in events] == ["localrule", "Finished"] * 2


@pytest.mark.parametrize(("device", "requests"), [("auto", ["--gpus=1"]), ("cpu", [])])
def test_a_training_job_asks_for_one_gpu_once(trained, on_cluster, tmp_path, device, requests):
    overlay = tmp_path / "device.yaml"
    overlay.write_text(yaml.safe_dump({"reconstruct": {"network": {"device": device}}}))
    output = on_cluster(
        trained[0], *PARTS, "--force", "--allowed-rules", "train_network", "--configfile", SMALL, overlay
    )
    calls = [call.split("--wrap")[0] for call in (tmp_path / "submitted").read_text().splitlines()]
    assert len(calls) == 2, output
    for call in calls:
        assert re.findall(r"--\S*(?:gpu|gres)\S*", call) == requests
        assert re.search(r" -t \d+ --mem \d+", call)


def test_only_training_needs_a_gpu_and_the_profile_names_real_rules(on_cluster, tmp_path):
    shutil.copytree(ROOT / "config", tmp_path / "config")
    plan = on_cluster(tmp_path, "--dry-run", "--configfile", SMALL)
    jobs = dict(re.findall(r"rule (\w+):\n(?:.+\n)*?\s+resources: (.*)", plan))
    assert {rule for rule, needs in jobs.items() if "gpu=1" in needs} == {"train_network", "fit_gru_forecast"}
    profile = yaml.safe_load((PROFILE / "config.yaml").read_text())
    assert set(profile["set-resources"]) < {entry.split("=")[0] for entry in profile["groups"]} < set(jobs)


def test_downloads_stay_on_the_login_node():
    rules = re.split(r"\brule (?=\w+:)", (ROOT / "workflow/rules/download.smk").read_text())
    assert {"localrule: True" in rule for rule in rules if rule.startswith("download_")} == {True}
