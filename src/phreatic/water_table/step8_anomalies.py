"""Step 8: the reconstruction's anomalies as heads and depths."""

import numpy as np
import xarray as xr
from scipy.sparse import csr_array

from phreatic.arrays import month_numbers, ratio
from phreatic.longitudes import around
from phreatic.sources.region import WHOLE
from phreatic.water_table.step7_model import ENDS, WaterTableModel

MAX_MONTHS = 12


def anomalies_as_heads(model: WaterTableModel, anomaly_m: xr.DataArray) -> xr.Dataset:
    """`anomaly_m` (time, lat, lon) set on the water table, as the mean over each pixel's mapped cells.

    The two are matched in those of the anomalies' months in which most wells were read. A pixel's `*_datum`
    and its bounds are the head or depth at an anomaly of zero.
    """
    aquifers = [aquifer.network for aquifer in model.aquifers]
    number = int(np.argmax([model.land.holds(WHOLE, network.points).sum() for network in aquifers]))
    network, month = aquifers[number], month_numbers(anomaly_m.time)
    count = np.isfinite(network.level_m).sum(axis=1) * np.isin(network.month, month)
    matched = np.sort(network.month[np.argsort(-count, kind="stable")[: min(MAX_MONTHS, (count > 0).sum())]])
    maps = model.maps(matched.astype("datetime64[M]")).isel(aquifer=number, missing_dims="ignore")
    offset_m = anomaly_m.isel(time=np.isin(month, matched)).mean("time")

    lon, lat = anomaly_m.indexes["lon"], anomaly_m.indexes["lat"]
    to_row, to_column = _members(lat, maps.lat.values), _members(lon, around(maps.lon.values, np.mean(lon)))
    heads = xr.Dataset()
    for name, sign in (("head", 1), ("depth", -1)):
        for end in ENDS if name in maps else ():
            cell_m = maps[name + end].values.mean(axis=0)
            sums = (to_row @ part @ to_column.T for part in (np.nan_to_num(cell_m), np.isfinite(cell_m)))
            heads[f"{name}_datum{end}"] = (ratio(*sums) - sign * offset_m).astype("float32")
            heads[f"{name}_datum{end}"].attrs = {"units": "m", "long_name": f"{name} at an anomaly of zero"}
        if name in maps:
            heads[name] = sign * anomaly_m + heads[f"{name}_datum"]
            heads[name].attrs = maps[name].attrs
    return heads


def _members(centres: np.ndarray, cells: np.ndarray) -> csr_array:
    """(pixel, cell) along one axis: whether the cell lies in the pixel."""
    step = centres[1] - centres[0]
    return csr_array((np.abs(np.asarray(centres)[:, None] - cells + 1e-9) < step / 2).astype(float))
