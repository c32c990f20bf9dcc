"""Loading a study in a Snakefile, where an exception would be buried in a traceback."""

import sys
from pathlib import Path
from typing import Any

from phreatic.config.file import CONFIG_FILE, read_config
from phreatic.config.study import Study, load_study
from phreatic.errors import InputError


def check_config_file() -> None:
    """Snakemake's own reader names no line, and lets a repeated key replace the first."""
    try:
        if Path(CONFIG_FILE).exists():  # --configfile may stand in for it
            read_config()
    except InputError as error:
        sys.exit(str(error))


def study_or_exit(config: dict[str, Any]) -> Study:
    try:
        return load_study(config)
    except InputError as error:
        sys.exit(str(error))
