import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from phreatic.fingerprint import PACKAGE, code_fingerprint

SCRIPTS = Path(__file__).parents[2] / "workflow/scripts"


def test_a_fingerprint_follows_contents_and_not_places(tmp_path):
    first, moved, edited = (shutil.copytree(SCRIPTS, tmp_path / name) for name in "abc")
    with (edited / "job.py").open("a") as neighbour:
        neighbour.write("# edited\n")
    one, other, third = (code_fingerprint(folder / "make_demo.py") for folder in (first, moved, edited))
    assert one == other != third


@pytest.mark.parametrize("line", ["import phreatic", "from phreatic import Distribution"])
def test_the_public_api_hides_no_change(line, tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "phreatic")
    (tmp_path / "script.py").write_text(line)
    program = (
        "import pathlib, phreatic.fingerprint as f; print(f.code_fingerprint(pathlib.Path('script.py')))"
    )
    before = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    with (package / "evaluation/distribution.py").open("a") as module:
        module.write("# edited\n")
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) != before


@pytest.mark.parametrize("uses_torch", [False, True])
def test_only_jobs_that_use_torch_import_it(uses_torch):
    scripts = [path for path in SCRIPTS.glob("*.py") if ("network" in path.stem) == uses_torch]
    lines = {
        line for path in scripts for line in path.read_text().splitlines() if line.startswith("from phreatic")
    }
    imports = "\n".join(f"import {line.split()[1]}" for line in sorted(lines))
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{imports}\nimport sys; print('torch' in sys.modules)"]
    )
    assert loaded.strip() == str(uses_torch).encode()
