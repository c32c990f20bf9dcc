"""Run steps 4 to 9 at each well, and join the wells' answers."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import day_numbers
from phreatic.errors import InputError
from phreatic.evaluation.distribution import STANDARD_DEVIATIONS, Distribution
from phreatic.simulate import hindcast as past
from phreatic.simulate.draws import correlated_normals, error_draws, shared_patterns
from phreatic.simulate.months import Months, months_of
from phreatic.simulate.products import (
    Attribution,
    Contributions,
    DroughtIndex,
    Droughts,
    Outlook,
    OutlookHindcast,
    ScenarioChange,
)
from phreatic.simulate.step1_records import Network, dates_of, require_room
from phreatic.simulate.step3_validate import EXPLAINED, WellFit
from phreatic.simulate.step4_heads import simulate_heads
from phreatic.simulate.step5_fill import Alone, Filled, candidate_wells, fill, fill_alone
from phreatic.simulate.step6_attribute import RECHARGE_COLUMNS, SHARE_COLUMNS, attribute, driver_names
from phreatic.simulate.step7_drought import (
    EVENT_COLUMNS,
    STATUS_COLUMNS,
    WellDrought,
    assess_drought,
    usual_low_m,
)
from phreatic.simulate.step8_outlook import PROBABILITIES, latest_day, look_ahead, quantiles_of
from phreatic.simulate.step9_scenarios import scenario_change
from phreatic.weather.record import Weather

OUTLOOK_DRAWS = 120


class Answers:
    """For the `wells` at those positions in the network. What several answers share is worked out once."""

    def __init__(self, network: Network, fits: list[WellFit], wells: np.ndarray, seed: int) -> None:
        self.network, self.fits, self.wells, self.seed = network, fits, wells.tolist(), seed
        self.ids, self.day, self.months = network.ids[wells], network.day, Months(network.day)
        self._alone: dict[int, Alone] = {}

    def alone(self, well: int) -> Alone:
        if well not in self._alone:
            heads = simulate_heads(self.network, well, self.fits[well], self.day)
            self._alone[well] = fill_alone(self.network.records[well], self.fits[well], heads, self.day)
        return self._alone[well]

    @cached_property
    def each_filled(self) -> list[Filled]:
        candidates = candidate_wells(self.network, np.array(self.wells))
        return [
            fill(self.network, well, self.fits[well], near, self.alone)
            for well, near in zip(self.wells, candidates, strict=True)
        ]

    @cached_property
    def _each_drought(self) -> list[WellDrought]:
        return [
            assess_drought(self.network.records[well], self.fits[well], self.alone(well), filled, self.day)
            for well, filled in zip(self.wells, self.each_filled, strict=True)
        ]

    @cached_property
    def _patterns(self) -> np.ndarray:
        return shared_patterns([self.fits[well].monthly_residuals for well in self.wells])

    def heads(self, weather: Weather | None = None) -> Distribution:
        day = self.day if weather is None else self._days_of([weather])
        each = (
            self.alone(well).heads
            if weather is None
            else simulate_heads(self.network, well, self.fits[well], day, weather)
            for well in self.wells
        )
        head_m, sd_m = map(np.column_stack, zip(*(heads[:2] for heads in each), strict=True))
        return self._daily(day, head_m, sd_m, [self.fits[well].fit.noise for well in self.wells], False)

    def filled(self) -> Distribution:
        head_m, sd_m, noises, _ = zip(*self.each_filled, strict=True)
        return self._daily(self.day, np.column_stack(head_m), np.column_stack(sd_m), noises, True)

    def _daily(
        self, day: np.ndarray, head_m: np.ndarray, sd_m: np.ndarray, noises: Sequence, given_readings: bool
    ) -> Distribution:
        records = [self.network.records[well] for well in self.wells]
        draws = error_draws(day, sd_m, noises, records, self._patterns, given_readings, self.seed)
        label = "filled head" if given_readings else "head"
        return Distribution.normal(dates_of(day), self.ids, head_m, sd_m, errors_m=draws, label=label)

    def attribution(self) -> Attribution:
        names, base_m = driver_names(self.network), np.full(len(self.wells), np.nan)
        monthly_m = np.full((len(self.months.time), len(self.wells), len(names)), np.nan, "float32")
        shares, recharge = [[] for _ in self.wells], [[] for _ in self.wells]  # type: ignore[var-annotated]
        for at, well in self._explained():
            parts_m, base_m[at], shares[at], recharge[at] = attribute(self.network, well, self.fits[well])
            for column, name in enumerate(names):
                monthly_m[:, at, column] = parts_m.get(name, 0)
        monthly = self._monthly(
            contribution=(("time", "well", "driver"), monthly_m, _metres("contribution to the head")),
            base=("well", base_m, _metres("head without pumping, under the other drivers' means")),
        ).assign_coords(driver_name=("driver", names))
        return Attribution(
            self._rows(shares, SHARE_COLUMNS),
            self._rows(recharge, RECHARGE_COLUMNS),
            Contributions.of(monthly),
        )

    def droughts(self) -> Droughts:
        monthly_m, index, read, events, status = zip(*self._each_drought, strict=True)
        axes = ("time", "well")
        monthly = self._monthly(
            sgi=(axes, np.column_stack(index), {"units": "1", "long_name": "Standardised Groundwater Index"}),
            filled=(axes, np.column_stack(monthly_m), _metres("monthly mean of the filled head")),
            read=(
                axes,
                np.column_stack(read).astype("int8"),
                {"units": "1", "long_name": "1 if the month was read"},
            ),
        )
        latest = self._rows([[row] for row in status], STATUS_COLUMNS)
        return Droughts(DroughtIndex.of(monthly), self._rows(events, EVENT_COLUMNS), latest)

    def outlook(self, months: int) -> Outlook:
        origin, random = latest_day(self.network), np.random.default_rng(self.seed)
        month = months_of(origin) + np.arange(1, months + 1)
        shared = random.standard_normal((OUTLOOK_DRAWS, months, self._patterns.shape[1]))
        quantiles, draws, rows = [], [], []
        for well, drought, patterns in zip(self.wells, self._each_drought, self._patterns, strict=True):
            ahead = look_ahead(self.network, well, self.fits[well], origin, months)
            quantiles.append(quantiles_of(ahead.samples_m()))
            draws.append(ahead.draws_m(correlated_normals(patterns, shared, random)))
            low_m = usual_low_m(drought.monthly_m, self.months.number[0], month)
            trigger_m = np.full(months, self.network.sites["trigger_m"].iloc[well])
            chances = (low_m, ahead.probability_below(low_m), trigger_m, ahead.probability_below(trigger_m))
            rows.append(
                np.column_stack(
                    [
                        month,
                        month - month[0] + 1,
                        quantiles[-1].T,
                        *chances,
                        np.full(months, len(ahead.centres_m)),
                    ]
                )
            )
        columns = ["month", "months_ahead", *(f"q{round(100 * p):02d}_m" for p in PROBABILITIES)]
        table = self._rows(
            rows,
            [*columns, "usual_low_m", "chance_below_usual", "trigger_m", "chance_below_trigger", "years"],
        )
        table = _with_months(table).astype({"years": int})
        table.insert(1, "issued", dates_of(np.array([origin]))[0])
        table["last_reading"] = dates_of(
            np.repeat([self.network.records[well].day[-1] for well in self.wells], months)
        )
        quantiles_m = np.stack(quantiles, axis=2)
        errors_m = np.stack(draws, axis=2) - quantiles_m[PROBABILITIES.index(0.5)]
        time = pd.DatetimeIndex(table["month"][:months])
        return Outlook(
            Distribution(time, self.ids, quantiles_m, PROBABILITIES, errors_m, "monthly mean head"), table
        )

    def hindcast(self, months: int) -> OutlookHindcast:
        each: list[Any] = [
            past.hindcast(self.network, well, test, months) if (test := self.fits[well].test) else []
            for well in self.wells
        ]
        return scored_hindcast(
            _with_months(
                self._rows(each, past.HINDCAST_COLUMNS).astype(dict.fromkeys(past.HINDCAST_COLUMNS, float))
            )
        )

    def scenario(self, weathers: Sequence[Weather], start: pd.Timestamp | None) -> ScenarioChange:
        """The summary covers the months from `start`, or else those beyond the record, or else all."""
        months = Months(day := self._days_of(weathers))
        if start is None and day[-1] > self.day[-1] + 365:
            start = self.network.weather.days[-1] + pd.offsets.MonthBegin()
        summed = months.days * (months.time >= (months.time[0] if start is None else start.replace(day=1)))
        if not summed.any():
            raise InputError(
                f"The scenario starts on {start:%Y-%m-%d}, after its weather ends in "
                f"{months.time[-1]:%Y-%m}. Start it earlier, or give the coming weather as a projection."
            )
        change_m, sd_m = np.full((2, len(months.time) + 1, len(self.wells)), np.nan)
        for at, well in self._explained():
            change_m[:, at], sd_m[:, at] = scenario_change(
                self.network, well, self.fits[well], weathers, day, summed / summed.sum()
            )
        reach_m, period = STANDARD_DEVIATIONS * sd_m[-1], months.time[summed > 0]
        summary = pd.DataFrame(
            {"well_id": self.ids, "status": [self.fits[well].status for well in self.wells]}
        ).assign(
            first=period[0],
            last=period[-1],
            change_m=change_m[-1],
            lower_m=change_m[-1] - reach_m,
            upper_m=change_m[-1] + reach_m,
        )
        return ScenarioChange(
            Distribution.normal(months.time, self.ids, change_m[:-1], sd_m[:-1], label="change of head"),
            summary,
        )

    def _explained(self) -> Iterable[tuple[int, int]]:
        return ((at, well) for at, well in enumerate(self.wells) if self.fits[well].status == EXPLAINED)

    def _days_of(self, weathers: Sequence[Weather]) -> np.ndarray:
        first, last = max(one.days[0] for one in weathers), min(one.days[-1] for one in weathers)
        if first > last:
            raise InputError("The projections share no day. Give each period a scenario of its own.")
        require_room(first, last, len(self.wells))
        return day_numbers(pd.date_range(first, last))

    def _rows(self, each: Sequence[Any], columns: list[str]) -> pd.DataFrame:
        """One table of every well's rows."""
        parts = [rows for rows in each if len(rows)]
        is_array = bool(parts) and isinstance(parts[0], np.ndarray)
        table = pd.DataFrame(
            np.concatenate(parts) if is_array else [row for rows in parts for row in rows], columns=columns
        )
        table.insert(0, "well_id", self.ids.repeat([len(rows) for rows in each]))
        return table

    def _monthly(self, **variables: tuple) -> xr.Dataset:
        return xr.Dataset(
            variables, {"time": self.months.time.to_numpy(), "well_id": ("well", self.ids.to_numpy(str))}
        )


def scored_hindcast(rows: pd.DataFrame) -> OutlookHindcast:
    return OutlookHindcast(rows, past.outlook_scores(rows), past.reliability(rows))


def _with_months(table: pd.DataFrame) -> pd.DataFrame:
    month = table["month"].to_numpy(int).astype("M8[M]").astype("M8[ns]")
    return table.assign(month=month).astype({"months_ahead": int})


def _metres(meaning: str) -> dict[str, str]:
    return {"units": "m", "long_name": meaning}
