"""Starts each script from a process that has already imported its libraries.

Importing takes most of a small job's time, and a study has dozens of jobs. So on one Linux machine, Python's
fork server imports once what the due scripts need, and each job is a fork of it. On a cluster, or in a conda
environment or a container, Snakemake starts scripts in its own way.
"""

import ast
import multiprocessing
import os
import runpy
import sys
from functools import cache
from pathlib import Path
from subprocess import CalledProcessError

from snakemake.benchmark import benchmarked
from snakemake.script import PythonScript
from threadpoolctl import threadpool_limits

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"
THREAD_VARIABLES = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")]
# Most jobs import these only as they start, or as they write their results.
ALWAYS_NEEDED = [
    "snakemake.cli",
    "snakemake.script",
    "phreatic.files.netcdf",
    "phreatic.files.tables",
    "pyproj",
]


def start_scripts_warm(workflow):
    start_cold = PythonScript.execute_script

    @cache
    def fork_server():
        # A process that has started threads cannot be forked safely.
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
        due = {SCRIPTS / Path(job.rule.script).name for job in workflow.dag.needrun_jobs() if job.rule.script}
        modules = {module for script in due if script.exists() for module in imported_modules(script)}
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([*ALWAYS_NEEDED, *sorted(modules)])
        return context

    def execute_script(job, fname, edit=False):
        is_ours = job.is_local and Path(job.local_path).resolve().parent == SCRIPTS
        is_elsewhere = job.conda_env or job.container_img or job.env_modules or job.shadow_dir
        if sys.platform != "linux" or workflow.remote_exec or is_elsewhere or not is_ours:
            return start_cold(job, fname, edit)
        process = fork_server().Process(target=run_script, args=(fname, job.threads, job.resources.tmpdir))
        try:
            process.start()
        except OSError:  # the server's socket cannot be made, as in a temporary folder with a very long name
            return start_cold(job, fname, edit)
        with benchmarked(process.pid, job.bench_record):
            process.join()
        if process.exitcode:
            raise CalledProcessError(process.exitcode, job.local_path)

    PythonScript.execute_script = execute_script


def imported_modules(script):
    """What a script and the helpers beside it import at their top."""
    for line in ast.parse(script.read_bytes()).body:
        if isinstance(line, ast.Import | ast.ImportFrom):
            for module in [line.module] if isinstance(line, ast.ImportFrom) else (x.name for x in line.names):
                helper = SCRIPTS / f"{module}.py"
                yield from imported_modules(helper) if helper.exists() else [module]


def run_script(path, threads, temporary_folder):
    """Run one job in its fork, with the settings that Snakemake would have given a new process."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)), TMPDIR=str(temporary_folder))
    threadpool_limits(threads)
    sys.path.insert(0, str(SCRIPTS))
    try:
        runpy.run_path(path, run_name="__main__")
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)
