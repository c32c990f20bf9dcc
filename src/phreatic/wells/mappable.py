"""What a reconstruction asks of its wells, beyond the screening."""

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.sources.region import Region
from phreatic.wells.aquifers import require_one_aquifer


def require_mappable(level_m: xr.DataArray, sites: pd.DataFrame, region: Region) -> None:
    """Stop unless the region's wells among the monthly means `level_m` (time, well) can share a map."""
    level_m = level_m.isel(well=region.reaches(np.column_stack([level_m.lon, level_m.lat])))
    require_one_aquifer(sites[sites["well_id"].isin(level_m.well.values)])
