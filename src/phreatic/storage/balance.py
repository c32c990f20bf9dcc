"""Groundwater storage: GRACE's total, minus the other stores at the same footprint."""

import logging
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product
from operator import add, or_
from typing import TypeVar

import numpy as np
import xarray as xr

from phreatic.errors import InputError
from phreatic.sources.gldas import LandModel
from phreatic.sources.grace import Grace
from phreatic.sources.months import span
from phreatic.sources.region import Region
from phreatic.sources.regrid import regrid
from phreatic.storage.footprint import at_footprint, grace_on_grid, mascon_of_pixels, require_margin
from phreatic.storage.gapfill import fill_gaps
from phreatic.storage.land import fill_short_gaps, mend_land
from phreatic.storage.variables import Drivers, Storage, describe

log = logging.getLogger(__name__)

Field = TypeVar("Field", xr.DataArray, xr.Dataset)

GRACE_BASELINE = np.arange("2004-01", "2010-01", dtype="datetime64[M]").astype("datetime64[ns]")
MODELLED = ("soil", "snow", "canopy")
UNMODELLED = ("rivers", "lakes", "reservoirs", "glaciers")


def water_balance(
    grid: Region,
    graces: Sequence[Grace],
    lands: Sequence[LandModel],
    further: Mapping[str, xr.DataArray] | None = None,
    gapfill: str = "seasonal_spline",
    smoothing_km: float = 300,
    gain_factors: bool = False,
) -> tuple[Storage, Drivers]:
    """The region's storage anomalies [mm], and the unmasked fields that drive the level models.

    `graces` and `lands` are ensembles, as the readers give them; each is cut to the months that all its
    members span. `further` stores are fields or regional series, in mm.
    """
    further = further or {}
    baseline = _baseline(graces, lands, further)
    graces = xr.align(*graces, exclude=("lat", "lon"), copy=False)
    lands = xr.align(*(mend_land(land, gapfill) for land in lands), exclude=("lat", "lon"), copy=False)
    months = graces[0].time
    radius_km = 0 if gain_factors else smoothing_km  # gain factors restore GRACE to the land model's detail
    for grace, land in product(graces, lands):
        require_margin(land, grace, grid, radius_km)

    def anomaly(field: Field) -> Field:
        return field - field.sel(time=baseline).mean("time")

    def as_grace_sees(store: xr.DataArray) -> xr.DataArray:
        if store.ndim > 1:
            store = _mean([at_footprint(store, g, grid, radius_km) for g in graces])
        return anomaly(store).reindex(time=months)

    drivers = _land_on_grid(lands, grid)
    drivers.update(anomaly(drivers[[name for name in MODELLED if name in drivers]]))
    is_land = drivers.soil.notnull().any("time")

    shared = [name for name in MODELLED if all(name in land for land in lands)]
    modelled = [land[shared].map(as_grace_sees) for land in lands]
    extra = {name: as_grace_sees(fill_short_gaps(store, gapfill)) for name, store in further.items()}
    stores = _mean(modelled).assign(extra).where(is_land)
    subtracted = _total(stores)

    observed = [anomaly(_observed_tws(grace, grid, is_land, gain_factors)) for grace in graces]
    members = [tws.copy(data=fill_gaps(tws.values, gapfill, subtracted.values)) for tws in observed]
    tws = _mean(members)
    tws_filled = reduce(or_, (member.isnull() for member in observed)) & tws.notnull()
    flags = [land["filled"] for land in lands] + [
        _is_filled(store, extra[name]) for name, store in further.items()
    ]
    gws = tws - subtracted

    drivers = xr.merge([{"tws": tws, "gws": gws}, drivers], join="outer", compat="override")
    drivers["filled"] = reduce(
        or_, xr.align(tws_filled, *(flag & is_land for flag in flags), join="outer", fill_value=False)
    )
    uncertainty = _uncertainty(graces, members, [_total(member) for member in modelled], grid, gain_factors)
    storage = xr.Dataset({"tws": tws, "gws": gws, **stores, **uncertainty}).where(grid.inside)
    storage["filled"] = drivers.filled.sel(time=months) & grid.inside
    storage["tws_filled"] = tws_filled & grid.inside
    if len(graces) == 1 and "mascon" in graces[0]:
        storage["mascon"] = mascon_of_pixels(graces[0], grid)
    storage.attrs = {
        "baseline": span(baseline),
        "gapfill": gapfill,
        "subtracted": ", ".join(map(str, stores)),
        "still_in_gws": ", ".join(name for name in (*MODELLED, *UNMODELLED) if name not in stores) or "none",
        "pixels_without_data": _count_blank_pixels(gws, grid),
    }
    log.info(
        "Storage spans %(months)s, as anomalies from %(baseline)s. Subtracted from it: %(subtracted)s. "
        "Still counted as groundwater: %(still_in_gws)s.",
        {"months": span(months.values), **storage.attrs},
    )
    return Storage.of(describe(storage)), Drivers.of(describe(drivers))


def _mean(members: Sequence[Field]) -> Field:
    # Missing wherever a member is, so that the mean cannot jump as members come and go.
    return reduce(add, members) / len(members)


def _total(stores: xr.Dataset) -> xr.DataArray:
    return reduce(add, stores.values())


def _is_filled(store: xr.DataArray, filled: xr.DataArray) -> xr.DataArray:
    return ~_has_values(store) & _has_values(filled)


def _has_values(field: xr.DataArray) -> xr.DataArray:
    return field.notnull().any(set(field.dims) - {"time"})


def _baseline(
    graces: Sequence[Grace], lands: Sequence[LandModel], further: Mapping[str, xr.DataArray]
) -> np.ndarray:
    """The months that anomalies refer to: GRACE's own 2004 to 2009, or else all that every input observed."""
    records = [("GRACE", grace.tws) for grace in graces] + [("the land model", land.soil) for land in lands]
    observed = [(name, field.time.values[_has_values(field)]) for name, field in [*records, *further.items()]]
    common = reduce(np.intersect1d, (months for _, months in observed))
    if not common.size:
        spans = ", ".join(f"{name} spans {span(months)}" for name, months in observed)
        raise InputError(f"The inputs share no month: {spans}. Give records that overlap.")
    spans_baseline = common[0] <= GRACE_BASELINE[0] and common[-1] >= GRACE_BASELINE[-1]
    within = np.intersect1d(common, GRACE_BASELINE)
    return within if spans_baseline and within.size else common


def _land_on_grid(lands: Sequence[LandModel], grid: Region) -> xr.Dataset:
    return _mean(
        [land.drop_vars(["canopy", "filled"], errors="ignore").map(regrid, grid=grid) for land in lands]
    )


def _observed_tws(grace: Grace, grid: Region, is_land: xr.DataArray, scaled: bool) -> xr.DataArray:
    tws = grace_on_grid(_with_gain(grace, "tws") if scaled else grace.tws, grid)
    # Mascon files hold numbers at sea too, and not all of them say where that is.
    return tws if "land" in grace else tws.where(is_land)


def _with_gain(grace: Grace, name: str) -> xr.DataArray:
    if "gain" not in grace:
        raise InputError(
            "grace.gain_factors is set, but the GRACE input has no variable scale_factor. "
            "Use JPL's mascons, or leave the key out."
        )
    return grace[name] * grace["gain"].fillna(1)


def _uncertainty(
    graces: Sequence[Grace],
    tws: Sequence[xr.DataArray],
    modelled: Sequence[xr.DataArray],
    grid: Region,
    scaled: bool,
) -> dict[str, xr.DataArray]:
    """An ensemble's standard deviation, or a lone product's own; `gws` adds the land models' spread."""
    variances = {}
    if len(tws) > 1:
        variances["tws"] = variances["gws"] = _variance(tws)
    elif "uncertainty" in graces[0]:
        sigma = _with_gain(graces[0], "uncertainty") if scaled else graces[0]["uncertainty"]
        variances["tws"] = variances["gws"] = grace_on_grid(sigma, grid) ** 2
    if len(modelled) > 1:
        variances["gws"] = variances.get("gws", 0) + _variance(modelled)
    known = (
        {"tws": _mean(tws).notnull(), "gws": (_mean(tws) - _mean(modelled)).notnull()} if variances else {}
    )
    return {f"{name}_uncertainty": variance.where(known[name]) ** 0.5 for name, variance in variances.items()}


def _variance(members: Sequence[xr.DataArray]) -> xr.DataArray:
    mean = _mean(members)
    return reduce(add, ((member - mean) ** 2 for member in members)) / (len(members) - 1)


def _count_blank_pixels(gws: xr.DataArray, grid: Region) -> int:
    blank, inside = int((gws.isnull().all("time") & grid.inside).sum()), int(grid.inside.sum())
    if blank == inside:
        raise InputError(
            "GRACE and the land model have no land in the region. Check that longitude comes before latitude."
        )
    if blank:
        log.warning("%d of the region's %d pixels are water or lack data, and stay blank.", blank, inside)
    return blank
