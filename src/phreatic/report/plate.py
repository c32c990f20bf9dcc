"""A figure that is laid out by the inch, from the top down, and grows to hold all its text.

Matplotlib's layout engines squeeze the panels of a fixed page instead, and cut off what still does not fit.
They also take as long as the drawing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from phreatic.report.fonts import cover_scripts
from phreatic.report.lettering import TEXT_PT, TITLE_PT, height_in, number, width_in, wrap
from phreatic.report.ticks import fix_ticks

COLUMN_IN, PAGE_IN = 3.5, 7.2
EDGE_IN, RIGHT_IN, GAP_IN, PAD_IN, TICK_IN, BAR_IN = 0.06, 0.2, 0.16, 0.05, 0.08, 0.08
HEADING_PT, NOTE_PT, TITLE_PAD_PT = 9, 6.5, 4
WARNING_COLOUR, NOTE_COLOUR = "#B34700", "#444444"


@dataclass
class _Grid:
    axes: list[Axes]
    columns: int
    height_in: float
    margin_in: float | None

    @property
    def rows(self) -> list[list[Axes]]:
        return [self.axes[at : at + self.columns] for at in range(0, len(self.axes), self.columns)]


class Plate(Figure):
    """From the top: the study and subject, warnings, grids of panels, colour bars, a legend and notes."""

    def __init__(self, subject: str, width_in: float = PAGE_IN) -> None:
        super().__init__((width_in, 1))
        self.set_layout_engine(None)
        self.subject = subject
        self.warnings: list[str] = []
        self.notes: list[str] = []
        self.key: dict[str, Artist] = {}
        """Legend entries besides the panels' labels. Users' names go here: matplotlib drops `_north`."""
        self._grids: list[_Grid] = []
        self._bars: list[tuple[ScalarMappable, str, str]] = []
        self._from_top = Affine2D()
        self._inches = self._from_top + self.dpi_scale_trans
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}

    def panels(
        self, count: int, columns: int, height_in: float, share: str = "", margin_in: float | None = None
    ) -> list[Axes]:
        """Add a grid of panels, which `share` their `x` or `y` axis or both.

        With `margin_in`, the room on the left is not measured, and `panel_width_in` gives their width.
        """
        axes: list[Axes] = []
        for at in range(count):
            shared: dict[str, Any] = {f"share{name}": axes[0] for name in share if axes}
            ax = self.add_axes((0, 0, 1, 1), **shared)
            if "x" in share and at + columns < count:
                ax.tick_params(labelbottom=False)
            if "y" in share and at % columns:
                ax.tick_params(labelleft=False)
            axes.append(ax)
        self._grids.append(_Grid(axes, min(columns, count), height_in, margin_in))
        return axes

    def panel_width_in(self, columns: int, margin_in: float, gap_in: float = GAP_IN) -> float:
        return (self.get_figwidth() - margin_in - RIGHT_IN - (columns - 1) * gap_in) / columns

    def colour_bar(self, colours: ScalarMappable, label: str, values: ArrayLike = ()) -> None:
        """Where `values` pass an end of the scale, that end is pointed and the label gives their range."""
        known, (low, high) = np.asarray(values, float)[np.isfinite(values)], colours.get_clim()
        slack = (high - low) / 80  # no colour could show it
        below, above = bool((known < low - slack).any()), bool((known > high + slack).any())
        if below or above:
            label += f"\nClipped: values span {number(known.min())} to {number(known.max())}"
        self._bars.append((colours, label, ("neither", "min", "max", "both")[below + 2 * above]))

    def lay_out(self, study: str = "") -> None:
        """Call once, when all is drawn."""
        self.set_label(heading := f"{study}: {self.subject}" if study else self.subject)
        down_in = self._write(heading, EDGE_IN, HEADING_PT)
        for warning in self.warnings:
            down_in = self._write(warning, down_in, TEXT_PT, color=WARNING_COLOUR)
        room_in = {ax: _dress_y(ax, grid.height_in) for grid in self._grids for ax in grid.axes}
        left_in = EDGE_IN + max((room_in[row[0]] for grid in self._grids for row in grid.rows), default=0)
        for grid in self._grids:
            if grid.margin_in is None:
                inner_in = max((room_in[ax] for row in grid.rows for ax in row[1:]), default=0)
                down_in = self._place_grid(grid, down_in, left_in, GAP_IN + inner_in)
            else:
                down_in = self._place_grid(grid, down_in, left_in := grid.margin_in, GAP_IN)
        down_in = self._place_legend(self._place_bars(down_in, left_in))
        for note in self.notes:
            down_in = self._write(note, down_in + PAD_IN / 2, NOTE_PT, color=NOTE_COLOUR)

        total_in, wide_in = np.ceil((down_in + EDGE_IN) * 50) / 50, self.get_figwidth()
        self.set_figheight(total_in, forward=False)
        self._from_top.scale(1, -1).translate(0, total_in)
        for ax, (left, top, width, height) in self._boxes.items():
            ax.set_position(
                (left / wide_in, 1 - (top + height) / total_in, width / wide_in, height / total_in)
            )
        texts = [*self.texts, *(text for legend in self.legends for text in legend.get_texts())]
        cover_scripts(texts + [text for ax in self.axes for text in _texts(ax)])

    def _write(self, text: str, down_in: float, size_pt: float, **look: Any) -> float:
        """Like the other steps of the layout, it returns how far down the page is then filled."""
        text = wrap(text, self.get_figwidth() - 2 * EDGE_IN - PAD_IN, size_pt)
        self.text(EDGE_IN, down_in, text, size=size_pt, va="top", transform=self._inches, **look)
        return down_in + height_in(text, size_pt)

    def _place_grid(self, grid: _Grid, down_in: float, left_in: float, gap_in: float) -> float:
        wide_in = self.panel_width_in(grid.columns, left_in, gap_in)
        for row in grid.rows:
            down_in += 2 * PAD_IN + max(_dress_title(ax, wide_in + GAP_IN / 2) for ax in row)
            for column, ax in enumerate(row):
                self._boxes[ax] = (left_in + column * (wide_in + gap_in), down_in, wide_in, grid.height_in)
                _place_label(ax.yaxis, -_ticks_in(ax.yaxis, grid.height_in) / wide_in)
            down_in += grid.height_in + max(_dress_x(ax, wide_in, grid.height_in) for ax in row)
        return down_in

    def _place_bars(self, down_in: float, left_in: float) -> float:
        below_in = 0.0
        for at, (colours, label, extend) in enumerate(self._bars):
            slot_in = (self.get_figwidth() - left_in - RIGHT_IN) / len(self._bars)
            wide_in, ax = min(0.8 * slot_in, 3), self.add_axes((0, 0, 1, 1))
            bar = self.colorbar(colours, ax, orientation="horizontal", extend=extend, label=label)
            bar.solids.set_edgecolor("face")  # type: ignore[union-attr]
            self._boxes[ax] = (left_in + (at + 0.5) * slot_in - wide_in / 2, down_in + 0.1, wide_in, BAR_IN)
            below_in = max(below_in, 0.1 + BAR_IN + _dress_x(ax, wide_in, BAR_IN, slot_in - PAD_IN))
        return down_in + below_in

    def _place_legend(self, down_in: float) -> float:
        """Each label once, in as few rows as the width allows."""
        key: dict[str, Artist] = {}
        for ax in (ax for grid in self._grids for ax in grid.axes):
            key |= {text: handle for handle, text in zip(*ax.get_legend_handles_labels(), strict=True)}
        if not (key := key | self.key):
            return down_in
        room_in, em_in = self.get_figwidth() - 2 * EDGE_IN, TEXT_PT / 72
        labels = [wrap(text, room_in - 4 * em_in) for text in key]
        for rows in range(1, len(labels) + 1):
            columns = np.array_split(np.array(labels), -(-len(labels) // rows))
            if sum(max(map(width_in, column)) + 3.7 * em_in for column in columns) <= room_in:
                break
        legend = self.legend(
            list(key.values()),
            ["-"] * len(key),
            ncols=len(columns),
            loc="upper center",
            bbox_to_anchor=(self.get_figwidth() / 2, down_in + 1.5 * PAD_IN),
            bbox_transform=self._inches,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
        return down_in + 1.5 * PAD_IN + max(sum(height_in(x) + 0.35 * em_in for x in col) for col in columns)


def _texts(ax: Axes) -> list[Text]:
    """Those that may hold a user's names. `findobj` would first make the ticks that no figure shows."""
    own = [child for child in ax.get_children() if isinstance(child, Text)]
    return [*own, ax.xaxis.label, ax.yaxis.label, *ax.get_yticklabels()]


def _ticks_in(axis: Axis, length_in: float) -> float:
    """The room that the ticks and their labels take beside the axis, which fixes them."""
    labels: Sequence[str] = fix_ticks(axis, length_in)
    if not labels or not (label := axis.majorTicks[0].label1).get_visible():
        return TICK_IN / 2 * bool(labels)
    across = width_in if axis is axis.axes.yaxis and not label.get_rotation() else height_in
    return TICK_IN + PAD_IN / 2 + max(across(text, float(label.get_fontsize())) for text in labels)


def _place_label(axis: Axis, offset: float) -> None:
    axis.set_label_coords(*((0.5, offset) if axis is axis.axes.xaxis else (offset - 0.004, 0.5)))


def _dress_y(ax: Axes, high_in: float) -> float:
    ax.yaxis.label.set_text(label := wrap(ax.get_ylabel(), high_in + 2 * PAD_IN))
    return _ticks_in(ax.yaxis, high_in) + height_in(label) + PAD_IN / 2


def _dress_x(ax: Axes, wide_in: float, high_in: float, room_in: float = 0) -> float:
    ax.xaxis.label.set_text(label := wrap(ax.get_xlabel(), room_in or wide_in + GAP_IN / 2))
    _place_label(ax.xaxis, -(ticks_in := _ticks_in(ax.xaxis, wide_in)) / high_in)
    return ticks_in + height_in(label)


def _dress_title(ax: Axes, room_in: float) -> float:
    """Narrow panels get smaller titles."""
    title = ax.get_title("left")
    size_pt = TITLE_PT if room_in > 0.8 * COLUMN_IN else TEXT_PT
    ax.set_title(title := wrap(title, room_in, size_pt), size=size_pt, pad=TITLE_PAD_PT)
    return height_in(title, size_pt)
