"""The pooled model's regressors, as (time, well, term) on a continuous monthly axis."""

import numpy as np

MEMORY_MONTHS = (3, 24)
HARMONICS = 3
STORAGE = ("tws", "gws")
TREND = "_trend"
# A flood in a desert can be thousands of times the training years' spread, which no slope foresees.
FARTHEST_SIZES = 15


def memory(values: np.ndarray, months: float) -> np.ndarray:
    """An exponentially fading mean of the past, started as if the first year had always repeated."""
    kept = np.exp(-1 / months)
    faded = np.empty_like(values)
    state = np.average(values[:12], axis=0, weights=kept ** np.arange(11, -1, -1))
    for month, value in enumerate(values):
        faded[month] = state = kept * state + (1 - kept) * value
    return faded


def responses(predictors: np.ndarray, names: list[str], fitted: slice) -> tuple[np.ndarray, list[str]]:
    """The predictors and their memories, centred and scaled on the `fitted` months, and the terms' names.

    Nothing after the last fitted month reaches a fitted month.
    """
    terms, sizes = {}, {}
    years = np.arange(len(predictors), dtype=np.float32) / 12
    for name, value in zip(names, np.moveaxis(predictors, -1, 0), strict=True):
        if name in STORAGE:
            # Ice and deep aquifers put a trend in GRACE that the wells need not share, so it is a term
            # of its own, which counts only as far as the wells bear it out.
            rate = np.polyfit(years[: fitted.stop], value[: fitted.stop], 1)[0].astype(np.float32)
            trend = terms[name + TREND] = np.outer(years, rate)
            value = value - trend
            sizes[name + TREND] = _size(value[fitted])
            # Recharge reaches a shallow well before GRACE's monthly mean shows all of it.
            following = np.minimum(np.arange(len(value)) + 1, len(value) - 1)
            following[fitted.stop - 1] = fitted.stop - 1
            terms[f"{name}_next_month"] = value[following]
        terms[name] = value
        terms |= {f"{name}_memory_{months}": memory(value, months) for months in MEMORY_MONTHS}
    sizes = {name: _size(value[fitted]) for name, value in terms.items()} | sizes
    scaled = np.empty((*predictors.shape[:2], len(terms)), dtype=np.float32)
    for index, (name, value) in enumerate(terms.items()):
        term = (value - value[fitted].mean(axis=0)) / sizes[name]
        if not name.startswith(STORAGE):
            bound = np.maximum(np.abs(term[fitted]).max(axis=0), FARTHEST_SIZES)
            term = term.clip(-bound, bound)
        scaled[..., index] = term
    return scaled, list(terms)


def _size(value: np.ndarray) -> float:
    """Standard deviation about the seasonal cycle: one for all wells, so that a quiet pixel stays quiet."""
    departures = [value[month::12] - value[month::12].mean(axis=0) for month in range(min(12, len(value)))]
    # The floor keeps a predictor that barely varies, or only with the season, from being blown up.
    return float(max(np.concatenate(departures).std(), 0.05 * value.std(axis=0).mean(), 1e-3))


def harmonics(months: int) -> tuple[np.ndarray, list[str]]:
    """Sines and cosines of the season, as (time, term), with zero phase in the first month."""
    angle = 2 * np.pi * np.arange(months) / 12
    waves = {f"{f.__name__}_{k}": f(k * angle) for k in range(1, HARMONICS + 1) for f in (np.sin, np.cos)}
    return np.column_stack(list(waves.values())), list(waves)
