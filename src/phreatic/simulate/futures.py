"""What may follow a day: the well's state then, driven on by each earlier year's weather.

This is ensemble streamflow prediction (Day 1985, Journal of Water Resources Planning and Management 111,
157-170), with the latest readings correcting the simulation. Nothing after the day is used.
"""

from typing import NamedTuple

import numpy as np

from phreatic.simulate.drivers import Drivers
from phreatic.simulate.ensemble import season_waves
from phreatic.simulate.noise import WANDER_DAYS, Kalman
from phreatic.simulate.step1_records import Record
from phreatic.simulate.step3_validate import USUAL_WIDENING, Fit, unread_share, widening_between
from phreatic.units import YEAR_DAYS

MOST_YEARS = 30
WIDENING = 1.1
"""Later errors are larger than a fit's own residuals."""
_LAGS_DAYS = np.array([0, 2, 7, 20, 60, 150, 400])


class Future(NamedTuple):
    """On the days ahead."""

    heads_m: np.ndarray
    """(year, day): under each earlier year's weather, the latest year first."""
    covariance_m2: np.ndarray
    """(day, day): of what the weather leaves open."""


class Futures:
    """From each of the rising `origins`, to the rising numbers of `days_ahead`."""

    def __init__(
        self,
        fit: Fit,
        record: Record,
        drivers: Drivers,
        origins: np.ndarray,
        days_ahead: np.ndarray,
        unread_widening: float = USUAL_WIDENING,
    ) -> None:
        self.fit, self.drivers, self.origins, self.days_ahead = fit, drivers, origins, days_ahead
        ensemble, at = fit.ensemble, origins - drivers.first_day
        self._stores = (
            None
            if ensemble.land is None or drivers.weather is None
            else ensemble.land.stores(drivers.weather, at)[0]
        )
        self._responses = {
            name: response.forms.respond(drivers.predictors[name], at)[0]
            for name, response in ensemble.responses.items()
        }
        self._memory = {name: _memory(series[0, : at[0] + 1]) for name, series in drivers.predictors.items()}
        self._unrecorded = np.append(0, np.cumsum(~drivers.recorded))

        past = record.take(record.day <= origins[-1])
        day = np.union1d(past.day, origins)
        read, residual_m = np.searchsorted(day, past.day), np.zeros(len(day))
        members_m, head_m, _ = ensemble.run(drivers, day)
        residual_m[read] = past.head_m - head_m[read]
        unread = np.full(len(day), np.inf)
        unread[read] = 0
        kalman, rows = (
            Kalman(fit.noise, day, unread, fit.noise.wander_m2.sum()),
            np.searchsorted(day, origins),
        )
        self._states_m = kalman.states_m(residual_m)[rows]
        # A reading fixes the head, so doubt about the physics counts from the last one, however long ago.
        last = read[np.searchsorted(past.day, origins, "right") - 1]
        last_days, which = np.unique(day[last] - drivers.first_day, return_inverse=True)
        self._members_read_m = members_m[last]
        self._responses_read = {
            name: response.forms.respond(drivers.predictors[name], last_days)[0, which]
            for name, response in ensemble.responses.items()
        }
        self._unread = unread_share(origins - day[last])
        self._widening = widening_between(WIDENING, unread_widening, origins - day[last])
        self._kept = np.exp(-days_ahead[:, None] / np.append(WANDER_DAYS, np.inf))
        prior_m2 = np.diag(np.append(fit.noise.wander_m2, 0))
        self._learnt_m2 = kalman.covariance_m2[rows] - prior_m2
        self._steady_m2 = fit.noise.covariance_m2(days_ahead[:, None] - days_ahead)

    def __getitem__(self, origin: int) -> Future:
        ensemble, drivers, ahead = self.fit.ensemble, self.drivers, self.days_ahead - 1
        today, length = self.origins[origin] - drivers.first_day, self.days_ahead[-1]
        starts = today - np.round(YEAR_DAYS * np.arange(1, today / YEAR_DAYS)).astype(int)
        starts = starts[starts + length <= today]
        recorded = self._unrecorded[starts + length + 1] - self._unrecorded[starts + 1] < 0.1 * length
        starts = (starts[recorded] if recorded.sum() > 1 else starts)[:MOST_YEARS]
        window = starts[:, None] + np.arange(1, length + 1)

        covariance_m2 = self._steady_m2 + self._kept @ self._learnt_m2[origin] @ self._kept.T
        members_m = np.zeros((len(starts), 1, 1)) + ensemble.base_m
        members_m = members_m + season_waves(self.origins[origin] + self.days_ahead) @ ensemble.season_m
        if ensemble.land and drivers.weather is not None and self._stores is not None:
            members_m += ensemble.land.heads_m(
                drivers.weather[0][:, window].swapaxes(0, 1), ahead, self._stores[origin, None]
            )
        for name, response in ensemble.responses.items():
            series = drivers.predictors[name][0]
            if not response.forms.is_pumping:  # a river that is high today stays so for a while
                fading = np.interp(np.arange(1, length + 1), _LAGS_DAYS, self._memory[name])
                coming = series[window] + (series[today] - series[starts, None]) * fading
            else:  # pumping differs from the last twelve months as it did in the earlier year
                last_year = np.arange(length) % 365 - 364
                coming = (
                    series[today + last_year] + series[window] - series[(starts[:, None] + last_year).clip(0)]
                )
                coming = coming.clip(min(series[: today + 1].min(), 0))
            responses = response.forms.respond(coming, ahead, self._responses[name][origin, None])
            members_m += responses @ response.gain_m
            doubt_m = (responses.mean(axis=0) - self._responses_read[name][origin]) @ response.doubt_m
            # Near readings, the noise holds this error already.
            covariance_m2 += self._unread[origin] * doubt_m @ doubt_m.T

        moves_m = members_m.mean(axis=0) - self._members_read_m[origin]
        moves_m -= (moves_m @ ensemble.weight)[:, None]
        covariance_m2 += (moves_m * ensemble.weight) @ moves_m.T
        heads_m = members_m @ ensemble.weight + self._kept @ self._states_m[origin]
        # A few years show too little of the weather's range.
        mean_m, years = heads_m.mean(axis=0), len(heads_m)
        heads_m = mean_m + (heads_m - mean_m) * np.sqrt((years + 1) / max(years - 1, 1))
        return Future(heads_m, self._widening[origin] ** 2 * covariance_m2)


def _memory(series: np.ndarray) -> np.ndarray:
    """The share of a predictor's departure from the year before that is left after each of `_LAGS_DAYS`."""
    departure = series[365:] - series[:-365]
    products = np.array([departure[lag:] @ departure[: max(len(departure) - lag, 0)] for lag in _LAGS_DAYS])
    return np.minimum.accumulate(products / max(products[0], 1e-30)).clip(0)
