"""The journal style that all figures share, and saving them."""

from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from phreatic.evaluation.intervals import LEVEL
from phreatic.files.netcdf import SYNTHETIC_NOTICE
from phreatic.report.fonts import cover_scripts

COLUMN_IN, PAGE_IN = 3.5, 7.2
# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
BLUE, ORANGE, GREEN, RED, _, SKY = PALETTE
GREY = "#777777"
READINGS: dict[str, Any] = {"color": "black", "linestyle": "", "marker": ".", "zorder": 3}


def use_style() -> None:
    """Call once before drawing. Text is 7 to 8 points at the width at which a figure is saved."""
    matplotlib.rcParams.update(
        {
            "font.size": 7,
            "axes.titlesize": 8,
            "axes.titlelocation": "left",
            "axes.titley": 1.0,
            "axes.linewidth": 0.6,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.formatter.useoffset": False,
            "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=PALETTE),
            "date.converter": "concise",
            "legend.frameon": False,
            "lines.linewidth": 1,
            "lines.markersize": 3,
            "pdf.fonttype": 42,  # journals refuse Type 3 fonts
            "savefig.dpi": 300,
            "text.parse_math": False,  # a well's name may hold $
        }
    )


def panels(
    count: int, columns: int, width_in: float, row_in: float, **shared: bool
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, with room below for a legend or a colour bar."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((width_in, rows * row_in + 0.6), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)  # type: ignore[call-overload]
    for index in range(count, len(axes)):
        axes[index].remove()
        axes[index - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def set_titles(axes: Sequence[Axes], titles: Iterable[str]) -> None:
    """Letter the panels, where there are several."""
    for index, (ax, title) in enumerate(zip(axes, titles, strict=True)):
        ax.set_title(f"({ascii_lowercase[index % 26]}) {title}" if len(axes) > 1 else title)


def legend_below(figure: Figure, columns: int = 4) -> None:
    """One legend for all panels, with each label once."""
    entries = {
        text: handle
        for ax in figure.axes
        for handle, text in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def shade(ax: Axes, flagged: pd.Series, text: str) -> None:
    """A grey stripe behind each run of flagged months."""
    edges = pd.date_range(flagged.index[0], periods=len(flagged) + 1, freq="MS") - pd.Timedelta(days=15)
    runs = np.flatnonzero(np.diff(flagged.to_numpy(bool), prepend=False, append=False))
    for start, stop in zip(edges[runs[::2]], edges[runs[1::2]], strict=True):
        ax.axvspan(start, stop, color="0.88", linewidth=0, zorder=0, label=text)


def band(ax: Axes, lower: pd.Series, upper: pd.Series, text: str) -> None:
    edge = 3 if len(lower) == 1 else 0  # a single week has no area to fill
    ax.fill_between(lower.index, lower, upper, color=SKY, alpha=0.5, linewidth=edge, label=text)


def coverage_axis(ax: Axes) -> None:
    """For a panel of percentages. The range stays wide, so that a point or two looks as small as it is."""
    ax.axhline(100 * LEVEL, color="0.8", linewidth=2, zorder=0)
    ax.set(ylim=(min(ax.get_ylim()[0], 70), 101), ylabel=f"Readings inside the {LEVEL:.0%} interval (%)")


def notice(text: str) -> Figure:
    """What stands in for a figure when the study gave nothing to draw."""
    figure = Figure((1.5 * COLUMN_IN, 1), layout="constrained")
    figure.text(0.5, 0.4, text, ha="center")
    return figure


def stamp(figure: Figure, warning: str) -> None:
    """Write `warning` above the figure, where it cannot be parted from it as a caption can."""
    lines = dict.fromkeys([*figure.get_suptitle().splitlines(), warning])
    figure.suptitle("\n".join(lines), x=0.995, ha="right", color=RED, size=7)


def finish(figure: Figure, synthetic: bool) -> None:
    if synthetic:
        stamp(figure, SYNTHETIC_NOTICE)
    cover_scripts(figure)


def save_figure(figure: Figure, png: str, pdf: str, synthetic: bool = False) -> None:
    finish(figure, synthetic)
    # Laying out once, and not for each format, saves a third of the time.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(png, pil_kwargs={"compress_level": 2})
    figure.savefig(pdf, metadata={"CreationDate": None})


def save_figures(figures: Mapping[str, Figure], paths: Mapping[str, Sequence[str]], synthetic: bool) -> None:
    """Save each figure to the PNG and the PDF that `paths` holds under its name."""
    for name, figure in figures.items():
        png, pdf = paths[name]
        save_figure(figure, png, pdf, synthetic)
