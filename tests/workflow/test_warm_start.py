"""Jobs that are forked from one process, against jobs that Snakemake starts by itself."""

import filecmp
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")
RULES = Path(__file__).parents[2] / "workflow/rules"
SNAKEFILE = """
from warm_start import start_scripts_warm
start_scripts_warm(workflow)
rule step:
    output: "{name}.done"
    resources: tmpdir="own"
    script: "../scripts/step.py"
"""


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


@pytest.fixture
def start(tmp_path):
    """Starts two jobs of one script, which imports `library`. No process may outlast the run."""
    runs = []

    def start(script, library=""):
        for folder in ("rules", "scripts", "libraries", "study"):
            (tmp_path / folder).mkdir(exist_ok=True)
        for name in ("warm_start.py", "forked_job.py"):
            shutil.copy(RULES / name, tmp_path / "rules")
        (tmp_path / "rules/Snakefile").write_text(SNAKEFILE)
        imports = "import os, tempfile, time; from pathlib import Path\n"
        (tmp_path / "libraries/library.py").write_text(imports + library)
        (tmp_path / "scripts/step.py").write_text(f"{imports}import library\n{script}")
        paths = [str(tmp_path / "libraries"), *filter(None, [os.environ.get("PYTHONPATH")])]
        command = "-m snakemake a.done b.done -s rules/Snakefile -d study --cores 2 --keep-going"
        runs.append(
            subprocess.Popen(
                [sys.executable, *command.split()],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        )
        return runs[-1]

    def left():
        return [x for x in psutil.process_iter(["cwd"]) if x.info["cwd"] == str(tmp_path / "study")]

    yield start
    try:
        wait_until(lambda: not left(), 10)
    finally:
        for run in runs:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_job_has_its_own_temporary_folder_and_ignores_the_studys_scripts(start, tmp_path):
    (study := tmp_path / "study").mkdir()
    (study / "select.py").write_text("open('ran', 'w')")
    (study / "library.py").write_text("open('ran', 'w')")
    run = start("Path(snakemake.output[0]).write_text(tempfile.gettempdir())", "tempfile.gettempdir()")
    assert run.wait(60) == 0
    assert (study / "a.done").read_text() == str(study / "own") and not (study / "ran").exists()


def test_a_killed_job_fails_alone(start, tmp_path):
    run = start(
        "Path(snakemake.output[0]).touch(); snakemake.wildcards.name == 'a' and os.kill(os.getpid(), 9)"
    )
    assert run.wait(60) == 1
    assert [file.name for file in (tmp_path / "study").glob("*.done")] == ["b.done"]


def test_jobs_end_with_their_server(start):
    run = start(
        "time.sleep(1); snakemake.wildcards.name == 'a' and os.kill(os.getppid(), 9); time.sleep(600)"
    )
    assert run.wait(60) == 1


@pytest.mark.parametrize("while_loading", [True, False])
def test_ctrl_c_stops_every_job(start, tmp_path, while_loading):
    once = "if not Path('ready').exists(): Path('ready').touch(); time.sleep(600)"
    script = "Path('ready').touch(); time.sleep(600)"
    run = start(script, once * while_loading)
    wait_until((tmp_path / "study/ready").exists)
    time.sleep(0.5)
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(20) == 1
