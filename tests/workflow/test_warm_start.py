"""Jobs that are forked from one process, against jobs that Snakemake starts by itself."""

import filecmp
import os
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")


def run_wells(run_workflow, study, temporary_folder):
    """The results, and how many processes imported xarray."""
    (study / "config").mkdir(parents=True)
    (study / "config/config.yaml").write_text("wells: {source: demo}")
    temporary_folder.mkdir(parents=True)
    env = os.environ | {"TMPDIR": str(temporary_folder), "PYTHONPROFILEIMPORTTIME": "1"}
    lines = run_workflow(study, "wells", env=env).stdout.splitlines()
    return study / "results/wells", sum(line.endswith(" xarray") for line in lines)


def test_libraries_load_once_and_a_run_without_the_server_gives_the_same(run_workflow, tmp_path_factory):
    folder = tmp_path_factory.mktemp("w")
    warm, imports = run_wells(run_workflow, folder / "warm", folder / "t")
    assert imports == 1
    # No socket can have so long a name. Later Pythons then make it elsewhere.
    cold, imports = run_wells(run_workflow, folder / "cold", folder / ("t" * 120))
    assert imports > 1 or sys.version_info >= (3, 13)
    names = [file.name for file in warm.iterdir()]
    assert "readings.csv" in names and filecmp.cmpfiles(warm, cold, names, shallow=False)[0] == names
