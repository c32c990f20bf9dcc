"""Each well's recent heads with its forecast fan, a sheet of wells at a time."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.dates import DateFormatter, MonthLocator
from matplotlib.ticker import MaxNLocator

from phreatic.evaluation.intervals import LEVEL
from phreatic.report import style

WELLS_PER_SHEET, COLUMNS = 15, 3
HISTORY = pd.Timedelta(weeks=78)


def _draw_fan(ax: Axes, heads_m: pd.Series, fan: pd.DataFrame) -> None:
    origin = pd.Timestamp(fan["origin"].iloc[0])
    ax.plot(
        heads_m.loc[origin - HISTORY :], ".-", color="black", linewidth=0.6, markersize=1, label="Observed"
    )
    ax.plot(fan["head_m"], ".-", color=style.BLUE, markersize=2, label="Forecast")
    style.band(ax, fan["lower_m"], fan["upper_m"], f"{LEVEL:.0%} interval")
    ax.plot(fan["usual_low_m"], ":", color=style.RED, label="Usual low for the season")
    ax.set_xlim(origin - HISTORY, fan.index[-1] + pd.Timedelta(weeks=2))
    ax.set_title(f"{heads_m.name}{' (no recent reading)' if fan['stale'].any() else ''}", size=7, pad=3)


def save_hydrographs(
    forecast: pd.DataFrame, heads_m: pd.DataFrame, png: str, pdf: str, synthetic: bool
) -> None:
    """The PDF holds every well; the PNG is its first sheet. `heads_m` is by week and well."""
    fans = list(forecast.set_index(pd.to_datetime(forecast["date"])).groupby("well_id", sort=False))
    # New axes and a layout for each sheet would take longer than the drawing, so one sheet is reused.
    figure, axes = style.panels(min(len(fans), WELLS_PER_SHEET), COLUMNS, style.PAGE_IN, 1.5)
    figure.set_layout_engine(None)
    inch = 1 / figure.get_figheight()
    figure.subplots_adjust(0.1, 0.55 * inch, 0.98, 1 - 0.4 * inch, wspace=0.27, hspace=0.45)
    figure.supylabel(
        "Head (m); minus the depth where the well has no elevation" if len(axes) > 3 else "Head (m)", size=7
    )
    for ax in axes:
        ax.xaxis.set(major_locator=MonthLocator((1, 7)), major_formatter=DateFormatter("%Y-%m"))
        ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    with PdfPages(pdf, metadata={"CreationDate": None}) as sheets:
        for first in range(0, len(fans), WELLS_PER_SHEET):
            sheet = fans[first : first + WELLS_PER_SHEET]
            for ax in axes:
                for artist in (*ax.lines, *ax.collections):
                    artist.remove()
                ax.relim()
            for ax, (well, fan) in zip(axes, sheet, strict=False):
                _draw_fan(ax, heads_m[well], fan)
            for ax in axes[len(sheet) :]:
                ax.set_visible(False)
            style.finish(figure, synthetic)
            if first == 0:
                figure.legend(*axes[0].get_legend_handles_labels(), loc="lower center", ncols=4)
                figure.savefig(png)
            sheets.savefig(figure)
