"""What the water balance gives: its two datasets, and the units and names of their variables."""

import xarray as xr

from phreatic.files.fields import Fields


class Storage(Fields):
    """Anomalies of each store [mm] on (time, lat, lon), blank outside the region: `results/storage.nc`.

    Each store that the user supplied is a further variable, under the user's name for it. All stores are
    smoothed to GRACE's footprint.
    """

    __slots__ = ()
    tws: xr.DataArray
    gws: xr.DataArray
    """Groundwater: `tws` less every other store."""
    soil: xr.DataArray
    snow: xr.DataArray | None
    canopy: xr.DataArray | None
    tws_uncertainty: xr.DataArray | None
    """One sigma, from the spread of an ensemble or else from the product."""
    gws_uncertainty: xr.DataArray | None
    filled: xr.DataArray
    """Whether any input lacks the month, which makes `gws` an estimate."""
    tws_filled: xr.DataArray
    """Whether GRACE lacks the month."""
    mascon: xr.DataArray | None
    """On (lat, lon): the mascon that each pixel lies in."""


class Drivers(Fields):
    """What the level models learn from, on (time, lat, lon) over the whole grid, halo included.

    The land model's fields keep their own resolution here. `VARIABLES` gives the units.
    """

    __slots__ = ()
    tws: xr.DataArray
    gws: xr.DataArray
    soil: xr.DataArray
    snow: xr.DataArray | None
    rain: xr.DataArray | None
    drainage: xr.DataArray | None
    evaporation: xr.DataArray | None
    temperature: xr.DataArray | None
    filled: xr.DataArray
    """Whether any input lacks the month, so that its value is an estimate."""


VARIABLES = {
    "tws": ("mm", "total water storage anomaly"),
    "gws": ("mm", "groundwater storage anomaly"),
    "soil": ("mm", "soil water anomaly"),
    "snow": ("mm", "snow water anomaly"),
    "canopy": ("mm", "canopy water anomaly"),
    "rain": ("mm month-1", "precipitation"),
    "drainage": ("mm month-1", "subsurface runoff"),
    "evaporation": ("mm month-1", "evapotranspiration"),
    "temperature": ("degC", "air temperature"),
    "filled": ("1", "an input lacks this month, so it is an estimate"),
    "tws_filled": ("1", "GRACE lacks this month, so tws is an estimate"),
    "tws_uncertainty": ("mm", "one sigma of tws"),
    "gws_uncertainty": ("mm", "one sigma of gws"),
    "mascon": ("1", "the mascon that the pixel lies in"),
}


def describe(dataset: xr.Dataset) -> xr.Dataset:
    """Label every variable. A name not listed above is a store that the user supplied."""
    for name in map(str, dataset):
        units, long_name = VARIABLES.get(name, ("mm", f"anomaly of storage in {name}"))
        dataset[name].attrs = {"units": units, "long_name": long_name}
    return dataset.transpose("time", "lat", "lon")
