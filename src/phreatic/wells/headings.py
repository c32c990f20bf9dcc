"""The headings that columns have unless the user names others. Case, spaces and punctuation are ignored."""

from collections.abc import Mapping, Sequence

from phreatic.wells.units import METRES

_Headings = dict[str, Sequence[str]]

_WHEN: _Headings = {
    "date": ["date", "datetime", "timestamp", "measurement_date", "lev_dt", "month", "time"],
    "time": ["time", "lev_tm"],
    "year": ["year"],
    "month": ["month"],
    "day": ["day"],
}
_OUR_IDS = ["well_id", "well"]
_AGENCIES_IDS = ["site_no", "site_id", "site_code", "monitoring_location_id", "station_id"]
_LEVELS = {"depth": ["depth_to_water", "depth", "lev_va"], "head": ["head", "sl_lev_va"]}


def as_lists(columns: Mapping[str, str | Sequence[str]] | None) -> _Headings:
    return {role: [names] if isinstance(names, str) else names for role, names in (columns or {}).items()}


def well_headings(measure: str, columns: Mapping[str, Sequence[str]]) -> _Headings:
    usual: _Headings = {
        "well_id": [*_OUR_IDS, *_AGENCIES_IDS, "station", "site", "id"],
        **_WHEN,
        "level": _with_units(["level", *_LEVELS[measure], "water_level", "value"]),
        "lon": ["lon", "longitude", "long", "lng", "dec_long_va", "x", "easting"],
        "lat": ["lat", "latitude", "dec_lat_va", "y", "northing"],
        "elevation": _with_units(["elevation", "ground_elevation", "altitude", "alt_va"]),
        "aquifer": ["aquifer"],
        "parameter": ["parameter_code", "parameter_cd", "parm_cd"],
        "unit": ["unit", "units", "unit_of_measure"],
    }
    return _preferring(columns, usual)


def weather_headings(variables: Sequence[str], columns: Mapping[str, Sequence[str]]) -> _Headings:
    usual: _Headings = {"well_id": _OUR_IDS, **_WHEN, **{name: [name] for name in variables}}
    return _preferring(columns, usual)


def _with_units(names: Sequence[str]) -> list[str]:
    return [f"{name} {unit}" for name in names for unit in ("", *METRES)]


def _preferring(columns: Mapping[str, Sequence[str]], usual: _Headings) -> _Headings:
    """The user's headings first. Our own name still counts, as sites and levels often differ."""
    taken = {name.casefold() for names in columns.values() for name in names}
    return {
        role: [
            *columns.get(role, []),
            *(name for name in names[: 1 if role in columns else None] if name.strip() not in taken),
        ]
        for role, names in usual.items()
    }
