"""ERA5's totals. Their unit is "m", whether they are an hour's, a day's so far, or a month's daily mean."""

import logging

import numpy as np

from phreatic.errors import InputError
from phreatic.sources.netcdf_input import InputVariable
from phreatic.sources.raster import attribute
from phreatic.weather.settings import WeatherSettings
from phreatic.weather.variables import EVAPORATION, RAIN, Unit

log = logging.getLogger(__name__)

ERA5_SIGNS = {"tp": 1, "pev": -1}
"""ERA5 counts downward as positive, so its evaporation is negative."""
_VARIABLES = {"tp": RAIN, "pev": EVAPORATION}
# A monthly value above this may be the month's sum, and not its daily mean.
_MOST_DAILY_MEAN_M = {"tp": 0.005, "pev": 0.015}
_PACKING_ERROR_M = 1e-5
_HOUR, _DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")


def era5_totals(
    path: str,
    name: str,
    field: InputVariable,
    stamps: np.ndarray,
    values_m: np.ndarray,
    settings: WeatherSettings,
    source: str,
) -> tuple[np.ndarray, np.ndarray, Unit]:
    """The stamps and values to use, shaped (time, cell), and their unit."""
    values_m, stated = values_m * ERA5_SIGNS[name], settings.unit(_VARIABLES[name])
    gaps, days = np.diff(stamps), stamps.astype("M8[D]")
    kind = attribute(field, "grib_steptype")
    starts_months = (days == days.astype("M8[M]")).all()
    if source == "era5_land" or starts_months and not (gaps < _DAY).any() and (len(gaps) or kind != "accum"):
        if not (stated or source == "era5_land" or kind.startswith("avg")):
            _require_daily_means(path, name, values_m, is_summed=kind == "accum")
        return stamps.astype("M8[M]"), values_m, stated or Unit(1000, is_rate=True)

    at_midnight = stamps == days
    if (gaps < _DAY).any():
        if starts_months and days[0] != days[-1]:
            raise InputError(
                f"{path} holds monthly means for several hours of the day. Download 00:00 alone."
            )
        if not _accumulates(values_m, stamps):
            # Each is the total of the hour before its stamp, even where only some hours were fetched.
            return stamps - _HOUR, values_m, Unit(24_000, is_rate=True)
        if not at_midnight.any():
            raise InputError(f"{path}: {name} adds up through each day, and lacks 00:00. Download that hour.")
        return days[at_midnight] - _DAY, values_m[at_midnight], stated or Unit(1000)
    if at_midnight.all() and settings.dated_by != "start" and (not len(gaps) or gaps.min() == _DAY):
        log.info(
            "%s: %s at 00:00 is the day before's. If it is that day's, set weather.dated_by to start",
            path,
            name,
        )
        days = days - _DAY
    return days, values_m, stated or Unit(1000)


def _accumulates(values_m: np.ndarray, stamps: np.ndarray) -> bool:
    """ERA5-Land adds up from one midnight to the next, and then starts again."""
    new_day = np.diff((stamps - _HOUR).astype("M8[D]")).astype(bool)
    change_m = np.nan_to_num(np.diff(values_m, axis=0))
    within_m = change_m[~new_day]
    # Dew takes a little back, while an hour's own total falls as far as it rises.
    rises_m, falls_m = within_m.clip(0).sum(), -within_m[within_m < -_PACKING_ERROR_M].sum()
    return bool(falls_m < rises_m / 5)


def _require_daily_means(path: str, name: str, values_m: np.ndarray, is_summed: bool) -> None:
    mean_m = np.nan_to_num(values_m).sum() / max(np.isfinite(values_m).sum(), 1)
    if is_summed or mean_m > _MOST_DAILY_MEAN_M[name]:
        raise InputError(
            f"{path}: {name} averages {1000 * mean_m:.3g} mm, which may be a month's sum or its daily mean. "
            f"Set weather.units to {{{_VARIABLES[name]}: m}} for sums, or to m/day for means."
        )
