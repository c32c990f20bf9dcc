"""What a job does in the fork that `warm_start` gives it. Every job imports this, so it stays light."""

import gc
import os
import runpy
import sys
import tempfile
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"
THREAD_VARIABLES = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")]


def run_script(gate, path, threads, temporary_folder):
    """With the settings that Snakemake would have given a new process."""
    gc.freeze()  # or collecting garbage would copy all of the server's memory
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)), TMPDIR=str(temporary_folder))
    tempfile.tempdir = None  # the server may have looked up its own
    sys.path.insert(0, str(SCRIPTS))
    try:
        if threads > 1:
            from threadpoolctl import threadpool_limits

            threadpool_limits(threads)
        runpy.run_path(path, run_name="__main__")
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)
    finally:
        gate.recv()
