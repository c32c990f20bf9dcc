"""Units and names of the storage results."""

import xarray as xr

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
