"""The headings that the columns of sites and levels have, unless the user names others."""

from collections.abc import Sequence

from phreatic.tables.headings import Headings, Spellings
from phreatic.wells.units import METRES

COORDINATES = {
    "lon": ["lon", "longitude", "long", "lng", "dec_long_va", "x", "easting"],
    "lat": ["lat", "latitude", "dec_lat_va", "y", "northing"],
}
_AGENCIES_IDS = ["site_no", "site_id", "site_code", "monitoring_location_id", "station_id"]
_DEPTHS = ["depth_to_water", "dtw", "depth", "lev_va"]
_LEVELS = {"depth": _DEPTHS, "height": [], "head": ["head", "sl_lev_va"]}
ANY_LEVEL = ["water_level", "groundwater_level", "wl", "gwl", "swl", "value"]
_SCREENS = [
    "filternummer",
    *(f"{pipe} {n}" for pipe in ("filter", "screen", "tube") for n in ("number", "no", "nr")),
]


def well_headings(measure: str, columns: Spellings, others: Sequence[str]) -> Headings:
    """`others` are further headings that the settings mention."""
    usual = {
        "well_id": ["well_id", "well", *_AGENCIES_IDS, "station", "site", "id"],
        "date": ["lev_dt"],
        "time": ["lev_tm"],
        "level": _with_units(["level", *_LEVELS[measure], *ANY_LEVEL]),
        **COORDINATES,
        "elevation": _with_units(["elevation", "ground_elevation", "altitude", "alt_va"]),
        "aquifer": ["aquifer"],
        "screen": [*_SCREENS, "filter"],
        "parameter": ["parameter_code", "parameter_cd", "parm_cd"],
        "unit": ["unit", "units", "unit_of_measure"],
    }
    found = Headings.dated(usual, columns)
    return Headings(
        {**found.spellings, **{f"column {name}": [name] for name in others}}, ["level"], "well_id"
    )


def _with_units(names: Sequence[str]) -> list[str]:
    return [f"{name} {unit}" for name in names for unit in ("", *METRES)]
