"""The answer of every model: a probability distribution of levels over time and place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from phreatic.arrays import ratio
from phreatic.errors import InputError
from phreatic.evaluation.intervals import LEVEL
from phreatic.files.stored import Stored
from phreatic.units import YEAR_DAYS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BOUNDS = ((1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2)
STANDARD_DEVIATIONS = float(ndtri(BOUNDS[2]))
"""How far the bounds of a normal distribution's interval lie from its mean."""

When = str | int | date


class Interval(NamedTuple):
    lower_m: pd.DataFrame
    upper_m: pd.DataFrame


@dataclass(frozen=True)
class Draws:
    """Draws made on demand, so that only one is in memory. A number always gives the same draw."""

    count: int
    make: Callable[[int], np.ndarray]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, number: int) -> np.ndarray:
        return self.make(range(self.count)[number])


@dataclass(frozen=True, repr=False, eq=False)
class Distribution(Stored):
    """Levels in metres, up being positive, at each time and place. Tables have a column for each place.

    Quantiles describe each level alone, and give intervals and probabilities. Draws describe how errors
    go together, and give the intervals of means, changes and trends.
    """

    time: pd.DatetimeIndex
    """The dates, in order."""
    places: pd.Index
    """Well ids, names of areas, or the latitude and longitude of pixels."""
    quantiles_m: np.ndarray
    """(probability, time, place). NaN where there is no estimate."""
    probabilities: tuple[float, ...] = BOUNDS
    """Of the quantiles, rising, with 0.5 among them. Between and beyond them the shape is a normal one's."""
    errors_m: np.ndarray | Draws | None = None
    """(draw, time, place): equally likely departures of the truth from the median."""
    label: str = "level"
    """What the levels are, for `repr` and the axis of a plot."""

    @classmethod
    def normal(
        cls, time: pd.DatetimeIndex, places: pd.Index, mean_m: np.ndarray, sd_m: np.ndarray, **more: Any
    ) -> Self:
        """From means and standard deviations (time, place)."""
        reach_m = STANDARD_DEVIATIONS * sd_m
        return cls(time, places, np.stack([mean_m - reach_m, mean_m, mean_m + reach_m]), **more)

    @classmethod
    def from_samples(
        cls, time: pd.DatetimeIndex, places: pd.Index, samples_m: np.ndarray, **more: Any
    ) -> Self:
        """From equally likely outcomes (draw, time, place)."""
        probabilities = (BOUNDS[0], 0.1, 0.25, 0.5, 0.75, 0.9, BOUNDS[2])
        quantiles_m = np.quantile(samples_m, probabilities, axis=0, method="normal_unbiased")
        return cls(time, places, quantiles_m, probabilities, samples_m - quantiles_m[3], **more)

    @property
    def median(self) -> pd.DataFrame:
        """The best estimate."""
        return self.quantile(0.5)

    def quantile(self, probability: float) -> pd.DataFrame:
        """The level that the truth lies below with this probability."""
        if not 0 < probability < 1:
            raise InputError(f"A probability lies between 0 and 1, as 0.9 does, and {probability} does not.")
        if (same := np.isclose(self.probabilities, probability)).any():
            return self._table(self.quantiles_m[same.argmax()])
        scores, score = ndtri(self.probabilities), ndtri(probability)
        below = np.clip(np.searchsorted(scores, score) - 1, 0, len(scores) - 2)
        share = (score - scores[below]) / (scores[below + 1] - scores[below])
        return self._table((1 - share) * self.quantiles_m[below] + share * self.quantiles_m[below + 1])

    def interval(self, probability: float = LEVEL) -> Interval:
        """The bounds that hold the truth with this probability, as `lower_m` and `upper_m`."""
        if not 0 < probability < 1:
            raise InputError(f"A probability lies between 0 and 1, as 0.9 does, and {probability} does not.")
        return Interval(self.quantile((1 - probability) / 2), self.quantile((1 + probability) / 2))

    def probability_below(self, level_m: ArrayLike | pd.Series) -> pd.DataFrame:
        """The chance of lying below one level, a Series of levels by place or date, or a table of them."""
        if isinstance(level_m, pd.DataFrame):
            level_m = self._by_place(level_m.T).T.reindex(self.time)
        elif isinstance(level_m, pd.Series) and isinstance(level_m.index, pd.DatetimeIndex):
            level_m = level_m.reindex(self.time).to_frame()
        elif isinstance(level_m, pd.Series | dict):
            level_m = self._by_place(pd.Series(level_m))
        level_m, scores = np.asarray(level_m, float), ndtri(self.probabilities)
        below = np.clip(sum(part < level_m for part in self.quantiles_m) - 1, 0, len(scores) - 2)[None]
        low_m, high_m = (np.take_along_axis(self.quantiles_m, below + step, axis=0)[0] for step in (0, 1))
        share = (level_m - low_m) / np.maximum(high_m - low_m, 1e-12)
        return self._table(ndtr(scores[below[0]] + share * np.diff(scores)[below[0]]))

    def sel(self, places: Any = None, first: When | None = None, last: When | None = None) -> Self:
        """Only one place or a list of them, and only the dates from `first` to `last`."""
        rows = self._between(first, last)
        if not len(self.time[rows]):
            raise InputError(f"No date lies from {first} to {last}. The levels run from {self._span}.")
        columns = slice(None) if places is None else self._positions(places)
        return replace(
            self,
            time=self.time[rows],
            places=self.places[columns],
            quantiles_m=self.quantiles_m[:, rows][..., columns],
            errors_m=self._each_draw(lambda error_m: error_m[rows][:, columns]),
        )

    def mean(self, weights: pd.Series | pd.DataFrame | None = None) -> Self:
        """The mean over places. `weights` has a row for each place, and a column for each mean wanted."""
        weights = pd.DataFrame({"mean": 1.0}, self.places) if weights is None else pd.DataFrame(weights)
        if not weights.index.equals(self.places):
            self._positions(list(weights.index))
        shares = weights.reindex(self.places).fillna(0).to_numpy(float)
        known = np.isfinite(self.median.to_numpy())
        total = known @ shares
        mean_m, errors_m = self._linear(lambda level_m: ratio(np.where(known, level_m, 0) @ shares, total))
        return self.normal(
            self.time, weights.columns, mean_m, _size(errors_m), errors_m=errors_m, label=self.label
        )

    def change(self, first: When, last: When) -> pd.DataFrame:
        """`change_m`, `lower_m` and `upper_m` at each place. A year or a month stands for its mean."""
        start, end = (self._rows(when) for when in (first, last))
        change = self._linear(lambda level_m: level_m[end].mean(axis=0) - level_m[start].mean(axis=0))
        return self._estimate(*change, "change", "m")

    def trend(self, first: When | None = None, last: When | None = None) -> pd.DataFrame:
        """`trend_m_per_year` with its bounds at each place: the least-squares slope, season removed.

        The interval is the doubt about the change that happened. Whether natural wandering could have
        made that change is another question.
        """
        part = self.sel(None, first, last)
        weights = trend_weights(part.time, np.isfinite(part.median.to_numpy()))
        slope = part._linear(lambda level_m: np.einsum("tp,tp->p", weights, np.nan_to_num(level_m)))
        return self._estimate(*slope, "trend", "m_per_year")

    def to_frame(self) -> pd.DataFrame:
        """A row for each place and date, with `median_m`, `lower_m` and `upper_m`."""
        tables = {"median_m": self.median, **self.interval()._asdict()}
        rows = self.places.repeat(len(self.time)).to_frame(index=False)
        rows.columns = [name or "place" for name in self.places.names]
        rows["date"] = np.tile(self.time, len(self.places))
        return rows.assign(**{name: table.to_numpy().T.ravel() for name, table in tables.items()})

    def plot(self, place: Any = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one place's median and interval; by default the first place's."""
        import matplotlib.pyplot as plt  # slow to load

        one = self.sel(self.places[0] if place is None else place)
        ax = ax or plt.subplots(figsize=(8, 3.5), layout="constrained")[1]
        (line,) = ax.plot(one.time, one.median.iloc[:, 0], label="best estimate")
        lower_m, upper_m = (bound.iloc[:, 0] for bound in one.interval())
        ax.fill_between(
            one.time, lower_m, upper_m, color=line.get_color(), alpha=0.2, lw=0, label=f"{LEVEL:.0%} interval"
        )
        ax.set_title(str(one.places[0]), parse_math=False)
        ax.set_ylabel(f"{self.label} (m)")
        ax.ticklabel_format(axis="y", useOffset=False)
        ax.legend(frameon=False)
        return ax

    def save(self, path: str | Path) -> None:
        """Write one file, which `phreatic.load` opens. For a spreadsheet, use `to_frame().to_csv(...)`."""
        errors_m = self.errors_m
        if isinstance(errors_m, Draws):
            errors_m = np.empty((len(errors_m), *self.quantiles_m.shape[1:]), "float32")
            for number in range(len(errors_m)):
                errors_m[number] = self.errors_m[number]  # type: ignore[index]
        Stored.save(replace(self, errors_m=errors_m), path)

    def __repr__(self) -> str:
        lower_m, upper_m = self.interval()
        width_m = pd.Series((upper_m - lower_m).to_numpy().ravel()).median()
        places = f"{len(self.places):,} places" if len(self.places) != 1 else str(self.places[0])
        return (
            f"<Distribution of {self.label} at {places}, {self._span} in {len(self.time):,} steps; "
            f"the median {LEVEL:.0%} interval is {width_m:.2f} m wide>"
        )

    @property
    def _span(self) -> str:
        return f"{self.time[0]:%Y-%m-%d} to {self.time[-1]:%Y-%m-%d}"

    def _table(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self.time, self.places, copy=False)

    def _by_place(self, given: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
        """A row for each place. Some may be missing, but not all."""
        if not given.index.isin(self.places).any():
            self._positions(given.index)
        return given.reindex(self.places)

    def _between(self, first: When | None, last: When | None) -> slice:
        ends = [None if when is None else str(when) for when in (first, last)]
        try:
            return self.time.slice_indexer(*ends)
        except (TypeError, ValueError):
            given = " or ".join(dict.fromkeys(filter(None, ends)))
            raise InputError(f"{given} is no date. Write it as 2015, 2015-03 or 2015-03-31.") from None

    def _rows(self, when: When) -> slice:
        rows = self._between(when, when)
        if not len(self.time[rows]):
            raise InputError(f"There is no level for {when}. The levels run from {self._span}.")
        return rows

    def _positions(self, places: Any) -> np.ndarray:
        wanted: Sequence[Any] = list(places) if isinstance(places, list | pd.Index | np.ndarray) else [places]
        positions = self.places.get_indexer(wanted)
        if (positions < 0).any():
            some = ", ".join(map(str, self.places[:5]))
            raise InputError(f"There is no place {wanted[positions.argmin()]!r}. They begin with {some}.")
        return positions

    def _each_draw(self, function: Callable[[np.ndarray], np.ndarray]) -> Draws | None:
        if (errors_m := self.errors_m) is None:
            return None

        def draw(number: int) -> np.ndarray:
            # Draws may be kept in half precision, in which the square of 256 m overflows.
            error_m = errors_m[number]
            return function(error_m.astype(np.promote_types(error_m.dtype, "float32"), copy=False))

        return Draws(len(errors_m), draw)

    def _linear(self, function: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """A linear function of the median, and of each draw's errors."""
        if (errors := self._each_draw(function)) is None:
            raise InputError(
                f"This distribution of {self.label} does not say how its errors go together, so a mean, "
                "change or trend has no interval. Work on its `median` for the value alone."
            )
        return function(self.median.to_numpy()), np.stack([errors[number] for number in range(len(errors))])

    def _estimate(self, value: np.ndarray, errors: np.ndarray, name: str, unit: str) -> pd.DataFrame:
        reach = STANDARD_DEVIATIONS * _size(errors)
        columns = {name: value, "lower": value - reach, "upper": value + reach}
        return pd.DataFrame(columns, self.places).add_suffix(f"_{unit}")


def trend_weights(time: pd.DatetimeIndex, known: np.ndarray) -> np.ndarray:
    """Weights (time, place) whose sum with the `known` levels is their least-squares slope per year.

    Where the dates span two years, each calendar month has a mean of its own. NaN where no slope follows.
    """
    years = (time - time[0]).days.to_numpy() / YEAR_DAYS
    season = time.month.to_numpy() if years[-1] > 1.9 else np.zeros(len(time))
    centred = np.zeros(known.shape)
    for rows in (season == month for month in np.unique(season)):
        middle = years[rows] @ known[rows] / np.maximum(known[rows].sum(axis=0), 1)
        centred[rows] = (years[rows, None] - middle) * known[rows]
    return ratio(centred, (centred**2).sum(axis=0))


def _size(errors: np.ndarray) -> np.ndarray:
    """The root mean square over draws, which a few dozen fix far better than they do a 5% quantile."""
    return np.sqrt(np.mean(errors**2, axis=0))
