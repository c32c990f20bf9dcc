"""Step 2: the wells that take part, each with its pixel."""

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import month_numbers
from phreatic.files.fields import Fields
from phreatic.longitudes import around
from phreatic.sources.region import Region
from phreatic.spacetime.places import Places

NETWORK_SHARE = 0.25
"""With under this share of the fullest month's wells, a month does not stand for the network."""


class WellRecord(Fields):
    """Monthly levels at the wells in and around the region, with the grid's `lat` and `lon`."""

    __slots__ = ()
    level_m: xr.DataArray
    """On (time, well), for consecutive months. NaN where a well was not read."""
    well_lon: xr.DataArray
    well_lat: xr.DataArray
    row: xr.DataArray
    column: xr.DataArray
    valley: xr.DataArray
    elevation_m: xr.DataArray
    measure: xr.DataArray
    """`head`, or `depth` where levels are minus a depth."""

    @property
    def month(self) -> np.ndarray:
        return month_numbers(self.time)

    @property
    def read(self) -> np.ndarray:
        return np.isfinite(self.level_m.values)

    @property
    def points(self) -> np.ndarray:
        return np.column_stack([self.well_lon, self.well_lat])

    @property
    def sites(self) -> pd.DataFrame:
        return pd.DataFrame({"well_id": self.well, "lon": around(self.well_lon, 0), "lat": self.well_lat})

    @property
    def places(self) -> Places:
        return Places(self.points, self.valley.values)

    @property
    def pixel_centres(self) -> np.ndarray:
        return np.column_stack([self.lon.values[self.column.values], self.lat.values[self.row.values]])

    def at_wells(self, field: xr.DataArray) -> np.ndarray:
        """`field` (..., lat, lon) in the pixel that holds each well, as (..., well)."""
        return field.transpose(..., "lat", "lon").values[..., self.row.values, self.column.values]

    def pixels_holding(self, wells: np.ndarray | slice) -> xr.DataArray:
        held = np.zeros((self.sizes["lat"], self.sizes["lon"]), dtype=bool)
        held[self.row.values[wells], self.column.values[wells]] = True
        return xr.DataArray(held, {"lat": self.lat, "lon": self.lon})

    def pixel_numbers(self, mask: xr.DataArray) -> np.ndarray:
        """The position of each well's pixel among those of `mask`, or -1."""
        return self.at_wells(mask.copy(data=np.where(mask, mask.values.cumsum().reshape(mask.shape) - 1, -1)))


def locate_wells(level_m: xr.DataArray, region: Region, months: pd.DatetimeIndex) -> WellRecord:
    """From monthly means (time, well) with their sites as coordinates. The record also spans `months`."""
    points = np.column_stack([around(level_m.lon, float(region.lon.mean())), level_m.lat])
    used = region.reaches(points) & level_m.notnull().any("time").values
    level_m, points = level_m.isel(well=used), points[used]
    known = level_m.indexes["time"][level_m.notnull().any("well").values].union(months)
    level_m = level_m.reindex(time=pd.date_range(known[0], known[-1], freq="MS"))
    row, column = region.pixels_of(points)
    per_well = {
        "well_lon": points[:, 0],
        "well_lat": points[:, 1],
        "row": row,
        "column": column,
        "valley": region.valley.values[row, column],
    }
    wells = level_m.drop_vars(["lon", "lat"]).to_dataset(name="level_m")
    wells = wells.assign_coords({name: ("well", values) for name, values in per_well.items()})
    return WellRecord.of(wells.assign_coords(lat=region.lat, lon=region.lon))


def network_months(read: np.ndarray) -> np.ndarray:
    """The indices of the months of `read` (time, well) in which more than a few wells were."""
    count = read.sum(axis=1)
    return np.flatnonzero(count >= NETWORK_SHARE * count.max())
