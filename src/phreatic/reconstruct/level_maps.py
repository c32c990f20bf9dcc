"""The types of the published maps of levels."""

import xarray as xr

from phreatic.files.fields import Fields


class LevelMaps(Fields):
    """`results/levels.nc`. The attributes give the `model`, `beats_climatology` and a `verdict` in words."""

    __slots__ = ()
    level_anomaly: xr.DataArray
    level_anomaly_lower: xr.DataArray
    level_anomaly_upper: xr.DataArray
    extrapolated: xr.DataArray
    validated: xr.DataArray
    season_read: xr.DataArray
    skill: xr.DataArray
    well_distance_km: xr.DataArray
    trend_model_sd: xr.DataArray | None
    trend_shared_sd: xr.DataArray | None
    """Version 0.1.0 wrote neither of these two."""


class ChangeMaps(Fields):
    """`results/changes.nc`: the change between two months, on (period, lat, lon)."""

    __slots__ = ()
    change_m: xr.DataArray
    lower_m: xr.DataArray
    upper_m: xr.DataArray
