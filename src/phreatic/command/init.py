"""A new study's files."""

import shlex
from pathlib import Path

from phreatic.command.bundle import ROOT
from phreatic.config.file import CONFIG_FILE
from phreatic.errors import InputError

# It names no path, so the study can be moved and the package reinstalled.
_SNAKEFILE = """\
from phreatic.command.bundle import SNAKEFILE


include: SNAKEFILE


rule study:
    input:
        rules.all.input,
    default_target: True
    message:
        "Done. Open results/report.html."
"""


def init_study(folder: Path, demo: bool) -> None:
    """Write the files that `folder` lacks. Those that it has stay as they are."""
    files = {
        CONFIG_FILE: (ROOT / CONFIG_FILE if demo else Path(__file__).with_name("init.yaml")).read_bytes(),
        "Snakefile": _SNAKEFILE.encode(),
    }
    for pattern in ("config/papers/*.yaml", "profiles/*/*.yaml"):
        files |= {str(file.relative_to(ROOT)): file.read_bytes() for file in sorted(ROOT.glob(pattern))}
    config = folder / CONFIG_FILE
    try:
        if demo and config.exists() and config.read_bytes() != files[CONFIG_FILE]:
            raise InputError(f"{folder} already holds a study. Give the demo a folder of its own.")
        for name, content in files.items():
            _write_new(folder / name, content)
        if not demo:
            (folder / "data").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}. Choose another folder.") from None
    print(f"\nNext:\n  cd {shlex.quote(str(folder))}")
    if not demo:
        print(f"  put your files in data/ and edit {CONFIG_FILE}\n  phreatic check")
    print("  snakemake --cores 8 --resources gpu=1")


def _write_new(path: Path, content: bytes) -> None:
    if path.exists() or path.is_symlink():
        print(f"kept  {path}")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    print(f"wrote {path}")
