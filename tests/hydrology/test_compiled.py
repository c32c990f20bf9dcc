import os
import subprocess
import sys

LOOP = """from phreatic.compiled import compiled
from step import STEP

@compiled
def loop(x):
    return x + STEP

print(loop(1.0), len(loop.stats.cache_hits))
"""


def run(folder, **settings):
    command = [sys.executable, "-B", folder / "loop.py"]
    return subprocess.check_output(command, text=True, env=os.environ | settings).split()


def test_the_cache_follows_imported_files_and_may_be_absent(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    (tmp_path / "step.py").write_text("STEP = 1")
    assert [run(tmp_path), run(tmp_path)] == [["2.0", "0"], ["2.0", "1"]]
    (tmp_path / "step.py").write_text("STEP = 5")
    assert run(tmp_path) == ["6.0", "0"]
    # As in a read-only install: the one place that numba may use cannot be made.
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "step.py/x"),
    }
    assert run(tmp_path, **nowhere) == ["6.0", "0"]
