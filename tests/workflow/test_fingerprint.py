import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from phreatic.fingerprint import PACKAGE, code_fingerprint, imported_names

SCRIPTS = Path(__file__).parents[2] / "workflow/scripts"


def test_every_import_that_pythons_parser_finds_is_found():
    for source in (*PACKAGE.rglob("*.py"), *SCRIPTS.glob("*.py")):
        code, names = source.read_text("utf-8"), set()
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{source} has a relative import"
                names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        assert names <= imported_names(code), source


def test_a_fingerprint_follows_contents_and_not_places(tmp_path):
    first, moved, edited = (shutil.copytree(SCRIPTS, tmp_path / name) for name in "abc")
    with (edited / "job.py").open("a") as neighbour:
        neighbour.write("# edited\n")
    one, other, third = (code_fingerprint(folder / "make_demo.py") for folder in (first, moved, edited))
    assert one == other != third


@pytest.mark.parametrize(
    ("line", "edited", "counts"),
    [
        ("import phreatic", "evaluation/distribution.py", True),
        ("from phreatic import Distribution", "evaluation/distribution.py", True),
        ("import phreatic.command.init", "command/init.yaml", True),
        ("import phreatic.command.init", "command/styles/new.css", True),
        ("import phreatic.errors", "command/init.yaml", False),
    ],
)
def test_an_edit_counts_where_a_script_can_reach_it(line, edited, counts, tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "phreatic")
    (tmp_path / "script.py").write_text(line)
    program = (
        "import pathlib, phreatic.fingerprint as f; print(f.code_fingerprint(pathlib.Path('script.py')))"
    )
    before = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    (package / edited).parent.mkdir(exist_ok=True)
    with (package / edited).open("a") as file:
        file.write("# edited\n")
    assert (subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) != before) == counts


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
