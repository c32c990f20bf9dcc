"""GLDAS 2.1 monthly output of Noah, VIC and CLSM."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import xarray as xr

from phreatic.errors import InputError
from phreatic.files.fields import Fields
from phreatic.sources.months import days_in, join_in_time, label_months
from phreatic.sources.raster import Box, Raster, footprint_box, require_cover
from phreatic.sources.region import Region

SOIL_LAYERS = {
    "Noah": ["SoilMoi0_10cm_inst", "SoilMoi10_40cm_inst", "SoilMoi40_100cm_inst", "SoilMoi100_200cm_inst"],
    "VIC": ["SoilMoi0_30cm_inst", "SoilMoi_depth2_inst", "SoilMoi_depth3_inst"],
    # CLSM's layers are nested, and its profile holds the model's own groundwater.
    "CLSM": ["SoilMoist_RZ_inst"],
}
STORES = {"snow": "SWE_inst", "canopy": "CanopInt_inst"}

# The file's variable, and what turns it into mm a day.
FLUXES = {
    "rain": ("Rainf_f_tavg", 86400),
    "evaporation": ("Evap_tavg", 86400),
    "drainage": ("Qsb_acc", 8),  # per three hours, even in monthly files
    "pet": ("PotEvap_tavg", 86400 / 2.45e6),  # W m-2, over the latent heat of vaporisation
}
FIELDS = ("soil", "snow", "canopy", "rain", "drainage", "evaporation", "temperature")
FILES_WORTH_A_POOL = 12


class LandModel(Fields):
    """One land model around a region, on (time, lat, lon) and its own cells. Missing months are NaN."""

    __slots__ = ()
    soil: xr.DataArray
    """Water in the soil [mm]. Like snow and canopy, it is an amount and not yet an anomaly."""
    snow: xr.DataArray | None
    canopy: xr.DataArray | None
    rain: xr.DataArray | None
    """Precipitation, snow included [mm a month]. Drainage and evaporation have the same unit."""
    drainage: xr.DataArray | None
    evaporation: xr.DataArray | None
    temperature: xr.DataArray | None
    """Of the air [°C]."""
    filled: xr.DataArray | None
    """On (time), once gaps are filled: whether the month is an estimate."""


def read_land(paths: Sequence[str], grid: Region, processes: int = 1) -> LandModel:
    """The files of one land model, as far around the region as GRACE's footprint reaches."""
    land = read_gldas(paths, footprint_box(grid), FIELDS, processes)
    require_cover(land, grid, paths[0])
    return LandModel.of(land)


def read_gldas(paths: Sequence[str], box: Box, fields: Sequence[str], processes: int = 1) -> xr.Dataset:
    """Those of `fields` that the files hold: stores in mm, fluxes in mm a month, temperature in °C."""
    read = partial(_read_file, box=box, wanted=fields)
    if processes > 1 and len(paths) > FILES_WORTH_A_POOL:
        # A granule is compressed whole, so even a small window costs its full time to inflate. Unlike
        # Python's own, loky's workers never run the calling script again, whatever the system.
        from loky import ProcessPoolExecutor

        with ProcessPoolExecutor(processes) as pool:
            parts = list(pool.map(read, paths, chunksize=4))
    else:
        parts = [read(path) for path in paths]
    return label_months(join_in_time(parts, paths))


def _read_file(path: str, box: Box, wanted: Sequence[str]) -> xr.Dataset:
    with Raster(path, box) as raster:
        days = days_in(raster.stamps().astype("datetime64[M]"))[:, None, None]
        fields = {"soil": _soil_mm(raster)} if "soil" in wanted else {}
        for field, name in STORES.items():
            if field in wanted and name in raster.variables:
                fields[field] = raster.read_mm(name)
        for field, (name, per_day) in FLUXES.items():
            if field in wanted and name in raster.variables:
                fields[field] = raster.read(name) * (per_day * days)
        if "temperature" in wanted and "Tair_f_inst" in raster.variables:
            fields["temperature"] = raster.read("Tair_f_inst") - np.float32(273.15)
        if not fields:
            raise InputError(f"{path} holds no GLDAS variable for {', '.join(wanted)}. Download them too.")
        return raster.dataset(fields)


def _soil_mm(raster: Raster) -> np.ndarray:
    model, layers = max(SOIL_LAYERS.items(), key=lambda item: len(raster.variables.keys() & item[1]))
    if missing := [name for name in layers if name not in raster.variables]:
        raise InputError(
            f"{raster.path} lacks the soil water of {model}: {', '.join(missing)}. "
            "Give monthly GLDAS 2.1 files of Noah, VIC or CLSM with all their soil layers."
        )
    return np.sum([raster.read_mm(name) for name in layers], axis=0)
