"""How often is a trend found where none was planted? python benchmarks/false_trends.py

Series are AR(1) noise, and the true water tables of demo basins that nobody pumps.
The usual t-test of a least-squares slope stands beside ours.
"""

import json

import numpy as np
from scipy.signal import lfilter
from scipy.stats import linregress

from phreatic.demo.basin import synthetic_basin
from phreatic.evaluation.significance import ALPHA, discoveries
from phreatic.evaluation.slopes import fit_slopes

SERIES, BASINS = 2000, 40


def p_values(values):
    month = np.arange(len(values))
    return fit_slopes(values, month).p_value, linregress(month[:, None], values, axis=0).pvalue


rng, shares = np.random.default_rng(0), {}
for months in (108, 250):
    for persistence in (0, 0.9, 0.97, 0.99, 1):
        noise = lfilter([1], [1, -persistence], rng.normal(size=(500 + months, SERIES)), axis=0)[500:]
        shares[f"{months} months, lag-one {persistence}"] = np.mean(np.less(p_values(noise), ALPHA), axis=1)

levels = (synthetic_basin(seed, depletion_m_per_year=0).truth.level[:, ::3, ::3] for seed in range(BASINS))
tests = [p_values(level.values.reshape(len(level), -1)) for level in levels]
shares["demo basins"] = np.mean([[discoveries(ours), usual < ALPHA] for ours, usual in tests], axis=(0, 2))
print(
    json.dumps(
        {
            case: {"phreatic": round(ours, 3), "usual": round(usual, 3)}
            for case, (ours, usual) in shares.items()
        }
    )
)
