"""Starts each script from a process that has already imported its libraries.

Importing takes most of a small job's time, and a study has dozens of jobs. So on one Linux machine, Python's
fork server imports once what the due scripts need, and each job is a fork of it. On a cluster, or in a conda
environment or a container, Snakemake starts scripts in its own way.
"""

import ast
import gc
import multiprocessing
import os
import runpy
import sys
from functools import cache
from importlib.machinery import ModuleSpec
from multiprocessing.connection import wait
from pathlib import Path
from subprocess import CalledProcessError
from threading import Lock

from snakemake.benchmark import benchmarked
from snakemake.script import PythonScript
from threadpoolctl import threadpool_limits

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"
THREAD_VARIABLES = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")]
# The library imports these only when it comes to use them: every job, or those that follow the named rule.
LATE_IMPORTS = ["snakemake.script", "phreatic.files.netcdf", "phreatic.files.tables", "pyproj"]
LATE_IMPORTS_WITH = {"fit_pooled": ["pykrige", "statsmodels.stats.multitest"]}


def start_scripts_warm(workflow):
    start_cold = PythonScript.execute_script
    # Starting a process also collects the exit codes of the others, and two threads cannot share one.
    one_at_a_time = Lock()

    @cache
    def fork_server():
        # A process that has started threads cannot be forked safely.
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
        # Else each fork would import the program that started Snakemake again.
        sys.modules["__main__"].__spec__ = ModuleSpec("__main__", None)
        modules = set(LATE_IMPORTS)
        for rule in {job.rule for job in workflow.dag.needrun_jobs() if job.rule.script}:
            if (script := SCRIPTS / Path(rule.script).name).exists():
                modules.update(imported_modules(script), LATE_IMPORTS_WITH.get(rule.name, []))
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(sorted(modules))
        return context

    def execute_script(job, fname, edit=False):
        is_ours = job.is_local and Path(job.local_path).resolve().parent == SCRIPTS
        is_elsewhere = job.conda_env or job.container_img or job.env_modules or job.shadow_dir
        if sys.platform != "linux" or workflow.remote_exec or is_elsewhere or not is_ours:
            return start_cold(job, fname, edit)
        # The job waits at this gate, since a short one could end before Snakemake begins to measure it.
        gate, opener = multiprocessing.Pipe(duplex=False)
        arguments = gate, fname, job.threads, job.resources.tmpdir
        try:
            with one_at_a_time:
                process = fork_server().Process(target=run_script, args=arguments)
                process.start()
        except (OSError, EOFError):  # the server could not make its socket, or load a library
            return start_cold(job, fname, edit)
        with benchmarked(process.pid, job.bench_record):
            opener.send(None)
            wait([process.sentinel])
        with one_at_a_time:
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


def run_script(gate, path, threads, temporary_folder):
    """Run one job in its fork, with the settings that Snakemake would have given a new process."""
    gc.freeze()  # or collecting garbage would copy all of the server's memory
    gate.recv()
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)), TMPDIR=str(temporary_folder))
    threadpool_limits(threads)
    sys.path.insert(0, str(SCRIPTS))
    try:
        runpy.run_path(path, run_name="__main__")
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)
