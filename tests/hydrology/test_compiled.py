import os
import subprocess
import sys

LOOP = """from phreatic.compiled import compiled
from step import STEP

@compiled
def loop(x):
    return x + STEP

print(loop(1.0))
"""


def run(folder, **settings):
    command = [sys.executable, "-B", folder / "loop.py"]
    told = subprocess.check_output(command, text=True, env=os.environ | settings | {"NUMBA_DEBUG_CACHE": "1"})
    return [told.split()[-1], str(told.count("data loaded"))]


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
    models = "import phreatic.spacetime.model, phreatic.water_table.field, phreatic.simulate.chain"
    subprocess.run([sys.executable, "-c", models], env=os.environ | nowhere, check=True)


def test_each_kind_of_argument_has_its_own_index_in_the_cache(tmp_path):
    arrays = "eye, eye[0], eye.T, eye[::2, ::2], eye.astype('f4'), np.broadcast_to(eye, (3, 3))"
    calls = f"import numpy as np\neye = np.eye(3)\nfor x in 1, {arrays}, eye.copy(): loop(x)"
    (tmp_path / "loop.py").write_text(LOOP + calls)
    (tmp_path / "step.py").write_text("STEP = 1")
    run(tmp_path, NUMBA_CACHE_DIR=str(tmp_path))
    assert len(list(tmp_path.rglob("*.nbi"))) == len(list(tmp_path.rglob("*.nbc"))) == 8
