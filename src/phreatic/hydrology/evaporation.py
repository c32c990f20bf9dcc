"""Potential evaporation from temperature and latitude."""

import numpy as np

from phreatic.units import YEAR_DAYS

_LATENT_HEAT_MJ_PER_KG = 2.45


def radiation_mj_per_m2(day_of_year: np.ndarray, latitude: float) -> np.ndarray:
    """A day's sunshine at the top of the atmosphere (Allen et al. 1998, FAO paper 56, equation 21)."""
    angle, north = 2 * np.pi * day_of_year / 365, np.radians(latitude)
    declination = 0.409 * np.sin(angle - 1.39)
    sunset = np.arccos(np.clip(-np.tan(north) * np.tan(declination), -1, 1))
    height = sunset * np.sin(north) * np.sin(declination) + np.cos(north) * np.cos(declination) * np.sin(
        sunset
    )
    return 24 * 60 / np.pi * 0.082 * (1 + 0.033 * np.cos(angle)) * height


def day_of_year(day: np.ndarray) -> np.ndarray:
    """From 0 to 365, for days counted from 1970. It is at most a day off the calendar's."""
    return (4 * day + 2) % 1461 // 4


def oudin_pet_mm(day: np.ndarray, temperature_c: np.ndarray, latitude: float) -> np.ndarray:
    """Oudin et al. (2005, Journal of Hydrology 303, 290-306). Days are counted from 1970."""
    radiation = radiation_mj_per_m2(np.arange(1, 367), latitude)[day_of_year(day)]
    return radiation / _LATENT_HEAT_MJ_PER_KG * np.maximum(temperature_c + 5, 0) / 100


def lowland_temperature_c(latitude: float) -> float:
    """A rough yearly mean, for evaporation where no temperature is given."""
    return max(27 - 0.006 * latitude**2, 0)


def likely_latitude(day: np.ndarray, temperature_c: np.ndarray) -> float:
    """For a well without coordinates: the more July differs from January, the further from the equator."""
    summer = np.cos(2 * np.pi * (day - 200) / YEAR_DAYS)
    swing_c = 2 * np.mean(summer * (temperature_c - temperature_c.mean()))
    return float(np.clip(6 * swing_c, -50, 50))
