"""Starts each script from a process that has already imported its libraries.

Importing takes most of a small job's time, and a study has dozens of jobs. So on one Linux machine, Python's
fork server imports once what the due scripts need, and each job is a fork of it. On a cluster, or in a conda
environment or a container, Snakemake starts scripts in its own way.
"""

import ast
import atexit
import gc
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec
from multiprocessing import forkserver
from multiprocessing.connection import wait
from pathlib import Path
from subprocess import CalledProcessError
from threading import Event, Lock, Timer

from forked_job import SCRIPTS, THREAD_VARIABLES, run_script
from snakemake.benchmark import benchmarked
from snakemake.executors.local import Executor
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.script import PythonScript

# Getting freed memory back from the system is slow, so jobs keep up to 128 MB of it.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
# The exit code that Python reports for a fork whose server is gone.
SERVER_LOST = 255
# The library imports these only when it comes to use them: every job, or those that follow the named rule.
LATE_IMPORTS = [
    "snakemake.iocontainers",
    "snakemake.logging",
    "phreatic.files.netcdf",
    "phreatic.files.tables",
    "pyproj",
]
LATE_IMPORTS_WITH = {"fit_pooled": ["pykrige", "statsmodels.stats.multitest"]}


def start_scripts_warm(workflow):
    start_cold, wait_for_jobs, cancelled = PythonScript.execute_script, Executor.cancel, Event()
    # Starting a process also collects the exit codes of the others, and two threads cannot share one.
    one_at_a_time = Lock()

    @cache
    def fork_server():
        # A process that has started threads cannot be forked safely.
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1") | KEEP_MEMORY)
        # Else the server would take a `select.py` in the study's folder for the library of that name.
        os.environ["PYTHONSAFEPATH"] = "1"
        # Else each fork would import the program that started Snakemake again.
        sys.modules["__main__"].__spec__ = ModuleSpec("__main__", None)
        modules = set(LATE_IMPORTS)
        for rule in {job.rule for job in workflow.dag.needrun_jobs() if job.rule.script}:
            if (script := SCRIPTS / Path(rule.script).name).exists():
                modules.update(imported_modules(script), LATE_IMPORTS_WITH.get(rule.name, []))
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(sorted(modules))
        return context

    def fork(*arguments):
        """The job's process, or None if the server could not make its socket or load its libraries."""
        with one_at_a_time, suppress(OSError, EOFError):
            if not cancelled.is_set():
                process = fork_server().Process(target=run_script, args=arguments)
                process.start()
                return process

    def cancel(executor):
        """Ctrl-C reaches only the jobs that have a process, and not those that wait for the server."""
        cancelled.set()
        wait_for_jobs(executor)

    def execute_script(job, fname, edit=False):
        is_ours = job.is_local and Path(job.local_path).resolve().parent == SCRIPTS
        is_elsewhere = job.conda_env or job.container_img or job.env_modules or job.shadow_dir
        if sys.platform != "linux" or workflow.remote_exec or is_elsewhere or not is_ours:
            return start_cold(job, fname, edit)
        # The job waits at this gate to end, since a short one could be gone before Snakemake begins to
        # measure it.
        gate, opener = multiprocessing.Pipe(duplex=False)
        process = fork(gate, fname, job.threads, job.resources.tmpdir)
        if cancelled.is_set():
            if process:
                process.kill()
            raise CalledProcessError(-signal.SIGINT, job.local_path)
        if not process:
            return start_cold(job, fname, edit)
        with benchmarked(process.pid, job.bench_record):
            opener.send(None)
            wait([process.sentinel])
        with one_at_a_time:
            process.join()
        if process.exitcode == SERVER_LOST:  # the job counts as failed, so it must write no more
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        if process.exitcode:
            raise CalledProcessError(process.exitcode, job.local_path)

    PythonScript.execute_script, Executor.cancel = execute_script, cancel
    JobScheduler._schedule_reevalutation = wake_scheduler_later
    atexit.register(end_quickly)


def wake_scheduler_later(scheduler, delay_s):
    """As Snakemake does, but its own timer keeps it waiting for a second after the last job."""
    timer = Timer(delay_s, scheduler._open_jobs.release)
    timer.daemon = True
    timer.start()


def end_quickly():
    """Neither Snakemake nor the server need spend half a second on freeing its libraries."""
    gc.freeze()
    if (server := forkserver._forkserver._forkserver_pid) and not multiprocessing.active_children():
        os.kill(server, signal.SIGTERM)


def imported_modules(script):
    """What a script and the helpers beside it import at their top."""
    for line in ast.parse(script.read_bytes()).body:
        if isinstance(line, ast.Import | ast.ImportFrom):
            for module in [line.module] if isinstance(line, ast.ImportFrom) else (x.name for x in line.names):
                helper = SCRIPTS / f"{module}.py"
                yield from imported_modules(helper) if helper.exists() else [module]
