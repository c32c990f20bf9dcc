"""GRACE's total water storage: the mascons of JPL, CSR and GSFC, and the Tellus land grids."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from phreatic.errors import InputError
from phreatic.files.fields import Fields
from phreatic.sources.months import join_in_time, label_months, solution_months
from phreatic.sources.raster import MM_PER_UNIT, Raster, attribute, footprint_box, require_cover
from phreatic.sources.region import Region

# Fields without time. CSR and Tellus hand theirs out as files of their own.
CONSTANTS = {"land_mask": "land", "lo_val": "land", "mascon_id": "mascon", "scale_factor": "gain"}


class Grace(Fields):
    """One GRACE product around a region, on its own cells. Months without a solution are NaN."""

    __slots__ = ()
    tws: xr.DataArray
    """Total water storage anomaly [mm] on (time, lat, lon). The sea is NaN where the product has a mask."""
    uncertainty: xr.DataArray | None
    """One sigma of each mascon's `tws` [mm]."""
    land: xr.DataArray | None
    """1 on land and 0 at sea, on (lat, lon) like the next two."""
    mascon: xr.DataArray | None
    """The number of the mascon that each cell belongs to."""
    gain: xr.DataArray | None
    """JPL's factors that restore detail within a mascon. They have not been applied to `tws`."""


def read_grace(paths: Sequence[str], grid: Region, unit: str | None = None) -> Grace:
    """The files of one product, as far around the region as GRACE's footprint reaches.

    `unit` (m, cm or mm) is for files that do not state theirs.
    """
    solutions, constants = {}, {}
    for path in paths:
        with Raster(path, footprint_box(grid)) as raster:
            found = [name for name in raster.variables if name.lower() in CONSTANTS]
            for name in found:
                field = xr.DataArray(raster.read(name)[0], {"lat": raster.lat, "lon": raster.lon})
                constants[CONSTANTS[name.lower()]] = field
            has_solutions = "lwe_thickness" in raster.variables
            if has_solutions or not found:
                fields = {
                    "tws": _read_mm(raster, "lwe_thickness" if has_solutions else raster.only_field(), unit)
                }
                if "uncertainty" in raster.variables:
                    fields["uncertainty"] = _read_mm(raster, "uncertainty", unit)
                solutions[path] = raster.dataset(fields)
    if not solutions:
        raise InputError(f"{paths[0]} has no variable lwe_thickness. Give GRACE's monthly grids too.")
    series = join_in_time(list(solutions.values()), list(solutions))
    require_cover(series, grid, paths[0])
    grace = label_months(series, solution_months(series.time.values))
    constants = {name: field.reindex_like(grace, method="nearest") for name, field in constants.items()}
    if "land" in constants:
        grace = grace.where(np.greater(constants["land"], 0.5))
    return Grace.of(grace.assign(constants))


def _read_mm(raster: Raster, name: str, unit: str | None) -> np.ndarray:
    if unit is None:
        return raster.read_mm(
            name, "Set grace.unit to m, cm or mm. Mascon files are in cm, Tellus grids in m."
        )
    if unit not in MM_PER_UNIT:
        raise InputError(f"grace.unit is '{unit}'. Write m, cm or mm.")
    if raster.unit_mm(name) not in (None, MM_PER_UNIT[unit]):
        raise InputError(
            f"{raster.path} says that {name} is in {attribute(raster.variables[name], 'units')}, but "
            f"grace.unit is {unit}. Leave grace.unit out or, if the file is wrong, correct its `units`."
        )
    return raster.read(name) * np.float32(MM_PER_UNIT[unit])
