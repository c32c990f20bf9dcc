"""The types of the water table's maps."""

import xarray as xr

from phreatic.files.fields import Fields


class HeadMaps(Fields):
    """On (time, lat, lon), or with several aquifers on (aquifer, time, lat, lon): `water_table/maps.nc`.

    Cells that no well informs are NaN. Heads are absent where the wells have no elevations, and depths where
    heads are mapped without terrain.
    """

    __slots__ = ()
    head: xr.DataArray | None  # type: ignore[assignment]
    """Write `maps["head"]`, since xarray has a method of this name."""
    head_lower: xr.DataArray | None
    head_upper: xr.DataArray | None
    depth: xr.DataArray | None
    """Below the ground."""
    depth_lower: xr.DataArray | None
    """The shallower bound."""
    depth_upper: xr.DataArray | None
    ground: xr.DataArray | None
    """On (lat, lon), from the terrain."""
    well_distance_km: xr.DataArray
    """Without time: to the aquifer's nearest well."""


class RiseMaps(Fields):
    """The rise in level from the `first` month to the `last` of each `period`: `water_table/changes.nc`."""

    __slots__ = ()
    change: xr.DataArray
    change_lower: xr.DataArray
    change_upper: xr.DataArray
