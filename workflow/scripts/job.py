"""What every script needs from its rule: a log, one clear message on bad input, and labelled outputs."""

import logging
import sys
from pathlib import Path
from types import TracebackType
from typing import Any

from phreatic.errors import InputError


def _report_failure(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    # The profiles set show-failed-logs, which brings the log to the terminal.
    logging.error("%s", error, exc_info=None if isinstance(error, InputError) else (kind, error, trace))


class Job:
    def __init__(self, rule: Any) -> None:
        self.synthetic: bool = rule.params.get("synthetic", False)
        logging.basicConfig(
            filename=rule.log[0], filemode="w", format="%(levelname)s: %(message)s", force=True
        )
        terminal = logging.StreamHandler()
        terminal.setLevel(logging.WARNING)
        terminal.setFormatter(logging.Formatter("Warning: %(message)s"))
        library = logging.getLogger("phreatic")
        library.setLevel(logging.INFO)
        library.addHandler(terminal)
        logging.captureWarnings(True)
        sys.excepthook = _report_failure

    def save(self, result: Any, path: str) -> None:
        """Write a dataset or a table. Writers are imported here, as each takes long to load."""
        if Path(path).suffix == ".nc":
            from phreatic.files.netcdf import write_netcdf

            # Work files are read by many later jobs, each of which would have to inflate them.
            write_netcdf(result, path, self.synthetic, compress="results/work/" not in str(path))
        else:
            from phreatic.files.tables import write_table

            write_table(result, path, self.synthetic)
