"""Time the hydrograph sheets beside matplotlib's usual way of making them: python benchmarks/hydrographs.py

Both draw the same panels for 90 wells into one PDF, and the first sheet into a PNG at 300 dpi.
"""

import json
import tempfile
import time

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from phreatic.report.hydrographs import FANS_PER_SHEET, forecast_hydrographs
from phreatic.report.saving import save_figure
from phreatic.report.style import use_style

wells = pd.Index([f"W{number}" for number in range(90)], name="well")
weeks = pd.date_range("2022", periods=90, freq="W-MON", name="time")
heads_m = pd.DataFrame(np.random.default_rng(0).normal(size=(90, len(wells))).cumsum(axis=0), weeks, wells)
history_m = heads_m[:-12]
weekly = history_m.stack().rename("head_m").to_xarray().to_dataset().assign(measure=("well", ["head"] * 90))
forecast = heads_m[-12:].rename_axis("date").reset_index().melt("date", None, "well_id", "head_m")
forecast = forecast.eval("lower_m = head_m - 1 \n upper_m = head_m + 1 \n usual_low_m = head_m - 2")
forecast = forecast.assign(origin=history_m.index[-1], stale=False, dry=False)
scores = pd.DataFrame({"well_id": wells, "forecasts": 50, "coverage": 0.9})


def plain_sheets(png, pdf):
    with PdfPages(pdf) as sheets, matplotlib.rc_context({"font.size": 7, "date.converter": "concise"}):
        for first in range(0, len(wells), FANS_PER_SHEET):
            figure = Figure((7.2, 8.1), layout="constrained")
            for ax, well in zip(figure.subplots(5, 3).flat, wells[first:], strict=False):
                fan = forecast[forecast["well_id"] == well].set_index("date")
                ax.plot(history_m[well], ".-")
                ax.plot(fan[["head_m", "usual_low_m"]])
                ax.fill_between(fan.index, fan["lower_m"], fan["upper_m"], alpha=0.5)
                ax.set(title=well, ylabel="Head (m)")
            sheets.savefig(figure)
            if first == 0:
                figure.savefig(png, dpi=300)


with tempfile.TemporaryDirectory() as folder:
    files = f"{folder}/sheet.png", f"{folder}/sheets.pdf"
    start = time.process_time()
    plain_sheets(*files)
    middle = time.process_time()
    use_style()
    save_figure(forecast_hydrographs(forecast, weekly, scores, "all"), *files)
    end = time.process_time()

result = {"phreatic_s": end - middle, "plain_s": middle - start, "speedup": (middle - start) / (end - middle)}
print(json.dumps({key: round(value, 2) for key, value in result.items()}))
