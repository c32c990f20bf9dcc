"""Time trend maps beside SciPy called pixel by pixel: python benchmarks/trends.py

Both give the least-squares and the seasonal Sen's slope of 1,277 series of 252 months.
Ours also gives an interval and a test that allow for persistence.
"""

import json
import time

import numpy as np
from scipy.stats import linregress, mstats

from phreatic.evaluation.slopes import fit_slopes

month = np.arange(252)
values = np.random.default_rng(0).normal(size=(month.size, 1277)).cumsum(axis=0)

start = time.perf_counter()
ours = fit_slopes(values, month)
middle = time.perf_counter()
centred = (month.reshape(-1, 12) - month.reshape(-1, 12).mean(axis=0)).ravel()
theirs = [
    (linregress(centred, series).slope, mstats.sen_seasonal_slopes(series.reshape(-1, 12))[1] / 12)
    for series in values.T
]
end = time.perf_counter()

np.testing.assert_allclose(np.column_stack([ours.trend, ours.sen_slope]), theirs, atol=1e-6)
result = {"phreatic_s": middle - start, "scipy_s": end - middle, "speedup": (end - middle) / (middle - start)}
print(json.dumps({key: round(value, 2) for key, value in result.items()}))
