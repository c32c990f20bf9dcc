"""The journal style that all figures share, and the marks that several of them use."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from string import ascii_lowercase
from typing import Any, TypeVar

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap, Normalize
from matplotlib.dates import date2num
from matplotlib.rcsetup import cycler

from phreatic.evaluation.intervals import LEVEL
from phreatic.report.fonts import SMALL_FAMILY, install_small_font
from phreatic.report.lettering import TEXT_PT, shorten
from phreatic.report.plate import COLUMN_IN, Plate

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
BLUE, ORANGE, GREEN, RED, _, SKY = PALETTE
GREY = "#777777"
READINGS: dict[str, Any] = {"color": "black", "linestyle": "", "marker": ".", "zorder": 3}
INTERVAL = f"{LEVEL:.0%} interval"
# Odd, so that zero is the middle of a class; and few enough that a colour bar is not rasterised.
COLOUR_CLASSES = 41
ZONES_PER_SHEET, LEAST_PIXELS = 15, 200
T = TypeVar("T")


def use_style() -> None:
    """Call once before drawing. Text is 6 to 9 points at the width at which a figure is saved."""
    install_small_font()
    matplotlib.rcParams.update(
        {
            "font.family": SMALL_FAMILY,
            "font.size": TEXT_PT,
            "axes.titlelocation": "left",
            "axes.titley": 1.0,
            "axes.linewidth": 0.6,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.formatter.useoffset": False,
            "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=PALETTE),
            "date.converter": "concise",
            "hatch.linewidth": 0.4,
            "image.composite_image": False,
            "legend.frameon": False,
            "legend.borderpad": 0,
            "legend.borderaxespad": 0,
            "legend.columnspacing": 1.4,
            "legend.handlelength": 1.8,
            "legend.handletextpad": 0.5,
            "legend.labelspacing": 0.35,
            "lines.linewidth": 1,
            "lines.markersize": 3,
            "pdf.fonttype": 42,  # journals refuse Type 3 fonts
            "text.parse_math": False,  # a well's name may hold $
        }
    )
    for ticks in ("xtick.major", "ytick.major"):
        matplotlib.rc(ticks, size=2.5, pad=2.5, width=0.6)


def colours(name: str, classes: int = COLOUR_CLASSES) -> Colormap:
    return matplotlib.colormaps[name].resampled(classes)


def draw_cells(ax: Axes, values: np.ndarray, extent: Sequence[float], **scale: Any) -> ScalarMappable:
    """A grid of coloured cells, with its first row at `extent[2]`. Cells without a value stay clear.

    It is coloured before it is enlarged, which is several times faster than `imshow`'s own order.
    """
    colouring = ScalarMappable(Normalize(scale["vmin"], scale["vmax"]), scale["cmap"])
    pixels = colouring.to_rgba(np.ma.masked_invalid(values), bytes=True)
    # Some PDF viewers blur an image's pixels, so each cell gets many.
    for side, count in enumerate(values.shape):
        pixels = pixels.repeat(-(-LEAST_PIXELS // count), side)
    ax.imshow(pixels, origin="lower", extent=tuple(extent), aspect="auto", interpolation="none")  # type: ignore[arg-type]
    return colouring


def by_month(table: pd.DataFrame) -> pd.DataFrame:
    """On its months, with an empty row for each that it skips, so that no line bridges a gap."""
    return table.set_index(pd.DatetimeIndex(table["month"].to_numpy("datetime64[M]"))).asfreq("MS")


def set_titles(axes: Sequence[Axes], titles: Iterable[str]) -> None:
    """Panels are lettered in the order of their plate, where it has several."""
    for ax, title in zip(axes, titles, strict=True):
        panels = ax.figure.axes
        ax.set_title(f"({ascii_lowercase[panels.index(ax) % 26]}) {title}" if len(panels) > 1 else title)


def in_sheets(items: Sequence[T], per_sheet: int, noun: str) -> Iterator[tuple[Sequence[T], list[str]]]:
    """The items of each sheet, and its note of the other sheets."""
    count = max(-(-len(items) // per_sheet), 1)
    for at in range(count):
        note = [f"Sheet {at + 1:,} of {count:,}. The PDF holds all {len(items):,} {noun}."] * (count > 1)
        yield items[at * per_sheet : (at + 1) * per_sheet], note


def sheets_of(
    items: Sequence[T], per_sheet: int, noun: str, plate: Plate
) -> Iterator[tuple[Plate, Sequence[T]]]:
    """`plate` with the first items, then further plates like it with the rest."""
    warnings, notes = list(plate.warnings), list(plate.notes)
    for at, (some, note) in enumerate(in_sheets(items, per_sheet, noun)):
        if at:
            plate = Plate(plate.subject, plate.get_figwidth())
        plate.warnings, plate.notes = list(warnings), notes + note
        yield plate, some


def with_zones(
    plate: Plate, zones: Sequence[tuple[str, T]], draw: Callable[[Axes, T], None], share: str = "xy"
) -> Iterator[Plate]:
    """Below the region's panels, a small one for each title and its data, on as many sheets as that takes."""
    columns = 2 if len(zones) in (2, 4) else 3
    for sheet, some in sheets_of(zones, ZONES_PER_SHEET, "zones", plate):
        if some:
            axes = sheet.panels(len(some), columns, 0.9, share)
            for at, (ax, (_, data)) in enumerate(zip(axes, some, strict=True)):
                draw(ax, data)
                if not any(np.isfinite(np.asarray(line.get_ydata(), float)).any() for line in ax.lines):
                    ax.text(0.5, 0.5, "No value", transform=ax.transAxes, ha="center", color=GREY)
                if at % columns and "y" in share:
                    ax.set_ylabel("")
            set_titles(axes, [title for title, _ in some])
        yield sheet


def split_areas(table: pd.DataFrame) -> tuple[pd.DataFrame, list[tuple[str, pd.DataFrame]]]:
    """The region's rows, and each zone's under its name as a title."""
    areas = dict(list(table.groupby("area", sort=False)))
    return areas.pop("region"), [(shorten(zone), rows) for zone, rows in areas.items()]


def shade(ax: Axes, flagged: pd.Series, text: str) -> None:
    """A grey stripe behind each run of flagged months."""
    edges = date2num(np.datetime64(flagged.index[0], "M") + np.arange(len(flagged) + 1)) - 15
    runs = edges[np.flatnonzero(np.diff(flagged.to_numpy(bool), prepend=False, append=False))]
    if stripes := [[(start, 0), (start, 1), (stop, 1), (stop, 0)] for start, stop in runs.reshape(-1, 2)]:
        look: dict[str, Any] = {"color": "0.9", "linewidth": 0, "zorder": 0, "label": text}
        ax.add_collection(PolyCollection(stripes, transform=ax.get_xaxis_transform(), **look), autolim=False)


def band(ax: Axes, lower: pd.Series, upper: pd.Series, colour: str = SKY, alpha: float = 0.45) -> None:
    edge = 3 if len(lower) == 1 else 0  # a single week has no area to fill
    bounds = lower.to_numpy(float), upper.to_numpy(float)
    ax.fill_between(
        lower.index.to_numpy(), *bounds, color=colour, alpha=alpha, linewidth=edge, label=INTERVAL
    )


def line(ax: Axes, values: pd.Series, *form: str, **look: Any) -> None:
    """Matplotlib takes several times as long over a series as over its arrays."""
    ax.plot(values.index.to_numpy(), values.to_numpy(float), *form, **look)


def coverage_axis(ax: Axes) -> None:
    """For a panel of percentages. The range stays wide, so that a point or two looks as small as it is."""
    ax.axhline(100 * LEVEL, color="0.8", linewidth=2, zorder=0)
    ax.set(ylim=(min(ax.get_ylim()[0], 70), 101), ylabel=f"Readings inside the {INTERVAL} (%)")


def notice(subject: str, text: str) -> Plate:
    """What stands in for a figure when the study gave nothing to draw."""
    plate = Plate(subject, 1.5 * COLUMN_IN)
    plate.notes.append(text)
    return plate
