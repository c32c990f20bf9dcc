"""What the scripts that draw need from their rule. They import it first, as it speeds up later imports."""

# ruff: noqa: E402
import gc

# Libraries and figures are very many small objects, which the collector would go through again and again.
gc.set_threshold(1_000_000)

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import xarray as xr

from phreatic.files.netcdf import open_netcdf
from phreatic.report.fonts import install_small_font
from phreatic.report.saving import Sheets, save_figures
from phreatic.report.style import use_style

from job import Job


class Drawing(Job):
    def __init__(self, rule: Any) -> None:
        super().__init__(rule)
        self.rule, self.opened = rule, ExitStack()
        use_style()
        # A forked job ends without Python's own tidying, which would have deleted the font's folder.
        self.opened.enter_context(install_small_font())

    def open(self, path: str) -> xr.Dataset:
        """Only what is drawn gets read, so the file stays open until the figures are saved."""
        return self.opened.enter_context(open_netcdf(path))

    def save_figures(self, figures: Mapping[str, Sheets]) -> None:
        with self.opened:
            save_figures(figures, self.rule.output, self.rule.params.study, self.synthetic)
        gc.freeze()  # nor need it go through them as the job ends
