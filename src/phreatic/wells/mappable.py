"""What a reconstruction asks of its wells, beyond the screening."""

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.sources.region import Region
from phreatic.storage.variables import Drivers
from phreatic.wells.aquifers import require_one_aquifer
from phreatic.wells.wetness import doubted, require_rising_with


def require_mappable(level_m: xr.DataArray, sites: pd.DataFrame, region: Region, drivers: Drivers) -> None:
    """Stop unless the region's wells among the monthly means (time, well) can share a map, right way up."""
    inside = level_m.well.values[region.reaches(np.column_stack([level_m.lon, level_m.lat]))]
    sites = sites[sites["well_id"].isin(inside)]
    require_one_aquifer(sites)
    if len(sites := doubted(sites)):
        level_m = level_m.sel(well=sites["well_id"].to_numpy(str))
        row, column = region.pixels_of(np.column_stack([level_m.lon, level_m.lat]))
        tws_mm = drivers.tws.where(~drivers.filled).reindex(time=level_m.time).values[:, row, column]
        require_rising_with("water in storage", level_m, tws_mm)
