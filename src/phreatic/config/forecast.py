"""Weekly forecasts."""

from datetime import date

from phreatic.config.base import Section


class Forecast(Section):
    test: tuple[date, date]
    horizon: int = 12
