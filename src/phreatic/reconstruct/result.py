"""Reconstructed levels, and what follows from them: regional means and trends."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.evaluation.areas import area_weights_km2
from phreatic.evaluation.distribution import STANDARD_DEVIATIONS, Distribution
from phreatic.evaluation.slopes import Slopes, fit_slopes
from phreatic.evaluation.trends import MM_PER_M, TrendMaps, trend_maps, trend_table, with_changes
from phreatic.files.stored import Stored
from phreatic.interpolation.pixels import on_grid
from phreatic.sources.region import Region

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(repr=False, eq=False)
class Reconstruction(Stored):
    """Monthly levels, each as a `Distribution`."""

    grid: Distribution
    """The anomaly of a well in each pixel. `as_map` lays any of its tables on the grid."""
    wells: Distribution
    """The head at each well, or minus its depth where it has no elevation."""
    areas: Distribution
    """The mean anomaly of the region and of each zone, weighted by area."""
    trends: pd.DataFrame
    """The trend of each of those. Empty cells where the model has no skill."""
    trend_maps: TrendMaps
    """The same for each pixel, as in `results/trends.nc`."""
    mapped: xr.DataArray
    """On (lat, lon): the pixels that have levels."""

    @classmethod
    def of(
        cls, grid: Distribution, wells: Distribution, region: Region, mapped: xr.DataArray, has_skill: bool
    ) -> Self:
        weights = area_weights_km2(region)
        weights_km2 = pd.DataFrame(
            weights.values[:, mapped.values].T, grid.places, pd.Index(weights.area, name="area")
        )
        areas = grid.mean(weights_km2)
        known = np.isfinite(areas.median.to_numpy())
        table = trend_table(
            "level", _slopes(areas, has_skill), known, month_numbers(grid.time), weights_km2.sum()
        )
        slopes = Slopes(*(on_grid(part, mapped).ravel() for part in _slopes(grid, has_skill)))
        return cls(
            grid,
            wells,
            areas,
            with_changes(table, "m", 1 / MM_PER_M),
            trend_maps("level", slopes, mapped),
            mapped,
        )

    def as_map(self, values: pd.DataFrame | pd.Series) -> xr.DataArray:
        """A table (date, pixel) or a column by pixel from `grid`, on (time, lat, lon) or (lat, lon)."""
        coords = {"time": values.index.to_numpy()} if values.ndim > 1 else {}
        coords |= {axis: self.mapped[axis].values for axis in ("lat", "lon")}
        return xr.DataArray(
            on_grid(values.to_numpy(), self.mapped), coords, name=getattr(values, "name", None)
        )

    def plot(self, place: str = "region", ax: "Axes | None" = None) -> "Axes":
        """Draw the region, a zone or a well."""
        return (self.areas if place in self.areas.places else self.wells).plot(place, ax)

    def __repr__(self) -> str:
        region, time = self.trends.iloc[0], self.grid.time
        change = "no trend can be given"
        if np.isfinite(region["change_m"]):
            change = "its mean changed by {change_m:+.2f} m ({change_lower_m:+.2f} to {change_upper_m:+.2f})"
        return (
            f"<Reconstruction of {len(self.grid.places):,} pixels and {len(self.wells.places):,} wells, "
            f"{time[0]:%Y-%m} to {time[-1]:%Y-%m}: {change.format(**region)}>"
        )


def _slopes(levels: Distribution, has_skill: bool) -> Slopes:
    """In mm a month. A model without skill has no trend to give, which is not the same as a trend of zero."""
    if not has_skill:
        return Slopes(*np.full((len(Slopes._fields), len(levels.places)), np.nan))
    trend = levels.trend() * MM_PER_M / 12
    margin = (trend["upper_m_per_year"] - trend["trend_m_per_year"]).to_numpy()
    values_mm, month = levels.median.to_numpy() * MM_PER_M, month_numbers(levels.time)
    slopes = fit_slopes(values_mm, month, margin / STANDARD_DEVIATIONS)
    return slopes._replace(trend_lower=slopes.trend - margin, trend_upper=slopes.trend + margin)
