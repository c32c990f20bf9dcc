"""How other weather or pumping would change a well's head."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phreatic.simulate.drivers import Drivers
from phreatic.simulate.ensemble import Ensemble
from phreatic.simulate.months import Months
from phreatic.simulate.step1_records import Network
from phreatic.simulate.step3_validate import WellFit
from phreatic.weather.record import Weather


class Change(NamedTuple):
    """In each month, and then over the months that are summed up."""

    change_m: np.ndarray
    sd_m: np.ndarray


def scenario_change(
    network: Network,
    well: int,
    fitted: WellFit,
    weathers: Sequence[Weather],
    day: np.ndarray,
    summed: np.ndarray,
) -> Change:
    """The mean over the `weathers`, which are equally likely. `summed` weighs the months of `day`.

    The baseline is the head under the recorded drivers. Beyond them, it is its mean for the calendar month.
    """
    ensemble, months, recorded = fitted.fit.ensemble, Months(day), Months(network.day)
    drivers = network.drivers(well, ensemble.effects, ensemble.last_day, stand_ins=1)
    known = recorded.mean(drivers.recorded[network.day - drivers.first_day]) + 1e-9
    same_month = (months.number[:, None] - recorded.number) % 12 == 0
    usual = same_month * known / np.maximum(same_month @ known, 1e-30)[:, None]
    baseline = usual @ recorded.mean(_driven_m(ensemble, drivers, network.day))
    baseline = baseline.repeat(months.days, axis=0)
    if (shared := (day >= network.day[0]) & (day <= network.day[-1])).any():
        baseline[shared] = _driven_m(ensemble, drivers, day[shared])

    changes = []
    for weather in weathers:
        changed = network.drivers(well, ensemble.effects, ensemble.last_day, weather, stand_ins=1)
        monthly = months.mean(_driven_m(ensemble, changed, day) - baseline)
        changes.append(np.vstack([monthly, summed @ monthly]))
    members_m, doubt_m = np.split(np.array(changes), [len(ensemble.weight)], axis=2)
    each_m = members_m @ ensemble.weight
    change_m = each_m.mean(axis=0)
    variance_m2 = (members_m - change_m[:, None]) ** 2 @ ensemble.weight + (doubt_m**2).sum(axis=2)
    return Change(change_m, np.sqrt(variance_m2.mean(axis=0) + (fitted.amplitude_doubt * change_m) ** 2))


def _driven_m(ensemble: Ensemble, drivers: Drivers, day: np.ndarray) -> np.ndarray:
    """(day, column): the members' heads, and then the directions of the doubt about the predictors' gains."""
    doubts_m = [
        response.forms.respond(drivers.predictors[name][:1], day - drivers.first_day)[0] @ response.doubt_m
        for name, response in ensemble.responses.items()
    ]
    return np.hstack([ensemble.run(drivers, day, spread=False).members_m, *doubts_m])
