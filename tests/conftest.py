import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share costly fixtures, so they share a worker."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.fixture(scope="session")
def shared():
    """The folder of real cases and samples, which is not part of the repository."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the real cases and samples are not here")
    return folder


@pytest.fixture(scope="session")
def copy_case(shared, tmp_path_factory):
    def copy(name):
        study = tmp_path_factory.mktemp(name)
        for part in ("config", "data"):
            shutil.copytree(shared / "cases" / name / part, study / part, copy_function=shutil.copyfile)
            (study / part).chmod(0o755)
        return study

    return copy


@pytest.fixture(scope="session")
def run_workflow():
    """Run Snakemake on a study folder; the result's `stdout` holds all that reached the terminal."""

    def run(study, *arguments, check=True, env=None):
        command = [sys.executable, "-m", "snakemake", *arguments, "--directory", study, "--cores", "2"]
        done = subprocess.run(
            [*command, "--resources", "gpu=1"],
            cwd=ROOT,
            env=env,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert not (check and done.returncode), done.stdout[-6000:]
        return done

    return run
