"""Time the hydrograph sheets beside a plain figure for each sheet: python benchmarks/hydrographs.py

Both draw the same panels for 90 wells into one PDF, and the first sheet into a PNG.
"""

import json
import tempfile
import time

import numpy as np
import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from phreatic.report.hydrographs import WELLS_PER_SHEET, save_hydrographs
from phreatic.report.style import use_style

wells, weeks = [f"W{number}" for number in range(90)], pd.date_range("2022", periods=90, freq="W-MON")
heads_m = pd.DataFrame(np.random.default_rng(0).normal(size=(90, len(wells))).cumsum(axis=0), weeks, wells)
history_m = heads_m[:-12]
forecast = heads_m[-12:].rename_axis("date").reset_index().melt("date", None, "well_id", "head_m")
forecast = forecast.eval("lower_m = head_m - 1 \n upper_m = head_m + 1 \n usual_low_m = head_m - 2")
forecast = forecast.assign(origin=history_m.index[-1], stale=False)


def plain_sheets(png, pdf):
    with PdfPages(pdf) as sheets:
        for first in range(0, len(wells), WELLS_PER_SHEET):
            figure = Figure((7.2, 8.1), layout="constrained")
            for ax, well in zip(figure.subplots(5, 3).flat, wells[first:], strict=False):
                fan = forecast[forecast["well_id"] == well].set_index("date")
                ax.plot(history_m[well], ".-")
                ax.plot(fan[["head_m", "usual_low_m"]])
                ax.fill_between(fan.index, fan["lower_m"], fan["upper_m"], alpha=0.5)
                ax.set_title(well)
            sheets.savefig(figure)
            if first == 0:
                figure.savefig(png)


use_style()
with tempfile.TemporaryDirectory() as folder:
    files = f"{folder}/sheet.png", f"{folder}/sheets.pdf"
    start = time.process_time()
    save_hydrographs(forecast, history_m, *files, synthetic=False)
    middle = time.process_time()
    plain_sheets(*files)
    end = time.process_time()

result = {"phreatic_s": middle - start, "plain_s": end - middle, "speedup": (end - middle) / (middle - start)}
print(json.dumps({key: round(value, 2) for key, value in result.items()}))
