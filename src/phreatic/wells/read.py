"""Well records from an agency's files."""

import pandas as pd


def read_wells(levels, sites, *, measure, unit, **layout):
    places = pd.read_csv(sites[0], dtype={"well_id": "str"}).rename(columns={"elevation": "elevation_m"})
    places = places.reindex(columns=["well_id", "lon", "lat", "elevation_m", "aquifer"])
    table = pd.read_csv(levels[0], dtype={"well_id": "str"}, parse_dates=["date"]).dropna(subset="level")
    level_m = table["level"] * {"m": 1, "cm": 0.01, "ft": 0.3048}[unit]
    places["measure"] = "head"
    if measure == "depth":
        level_m = table["well_id"].map(places.set_index("well_id")["elevation_m"]).fillna(0) - level_m
        places.loc[places["elevation_m"].isna(), "measure"] = "depth"
    readings = table[["well_id", "date"]].assign(level_m=level_m)
    places = places[places["well_id"].isin(readings["well_id"])].sort_values("well_id")
    return places, readings, readings[:0].assign(reason="", action="", job="")
