"""Each figure as a PNG and a PDF."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from pypdfium2 import PdfDocument

from phreatic.files.netcdf import SYNTHETIC_NOTICE
from phreatic.report.plate import Plate

DPI = 300
Sheets = Plate | Iterable[Plate]
"""A figure with too many panels for a page has several sheets. The PNG is the first."""


def save_figure(
    sheets: Sheets, png: str | Path, pdf: str | Path, study: str = "", synthetic: bool = False
) -> None:
    """`study` is the name that titles it."""
    with PdfPages(pdf, metadata={"CreationDate": None}) as pages:
        for plate in [sheets] if isinstance(sheets, Plate) else sheets:
            plate.warnings += [SYNTHETIC_NOTICE] * synthetic
            plate.lay_out(study)
            pages.savefig(plate, dpi=DPI)
            pages.infodict()["Title"] = plate.get_label()
    # Rendering the PDF takes a quarter of the time that matplotlib would take to draw it all again.
    with PdfDocument(pdf) as document:
        image = document[0].render(DPI / 72, rev_byteorder=True).to_pil()
        image.save(png, compress_level=1, dpi=(DPI, DPI))


def save_figures(
    figures: Mapping[str, Sheets], paths: Mapping[str, Sequence[str]], study: str, synthetic: bool
) -> None:
    """Save each figure to the PNG and the PDF that `paths` holds under its name."""
    for name, sheets in figures.items():
        png, pdf = paths[name]
        save_figure(sheets, png, pdf, study, synthetic)
