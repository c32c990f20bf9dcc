"""What the map draws under and over its layers, so that the reader knows the place."""

from typing import Any

import numpy as np
import pandas as pd

from phreatic.report.page.packing import pack, plain
from phreatic.report.page.results import Results
from phreatic.report.surroundings import Box, surroundings

LEAST_EXTENT_DEGREES = 0.02
# How far the surroundings reach from the study's centre, in units of its longer side.
REACH = 1.3


def geography(results: Results, wells: pd.DataFrame | None) -> dict[str, Any]:
    outlines, points = results.outlines, _studied(results, wells)
    (west, south), (east, north) = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    lon, lat = (west + east) / 2, (south + north) / 2
    squeeze = max(np.cos(np.radians(lat)), 0.1)
    extent = max((east - west) * squeeze, north - south, LEAST_EXTENT_DEGREES)
    across, along = min(REACH * extent / squeeze, 180), REACH * extent
    box = Box(lon - across, max(lat - along, -90), lon + across, min(lat + along, 90))
    around = surroundings(box)
    lines = {
        name: _joined(getattr(around, name)) for name in ("land", "lakes", "rivers", "borders", "states")
    }
    if outlines:
        lines |= {"region": outlines.region, "zones": outlines.zones}
    step = 10.0 ** np.floor(np.log10(extent / 5000))
    return {
        "bounds": plain([west, south, east, north], 6),
        "limits": plain(box, 6),
        "lines": {
            name: {"lon": pack(x[:, 0], step), "lat": pack(x[:, 1], step)} for name, x in lines.items()
        },
        "towns": [[town.name, round(town.lon, 4), round(town.lat, 4)] for town in around.towns],
        "zones": [
            [name, *plain(centre, 5)] for name, centre in (outlines.zone_centres if outlines else {}).items()
        ],
    }


def _studied(results: Results, wells: pd.DataFrame | None) -> np.ndarray:
    """The points that the map opens on: the region's outline or, without one, the wells and their maps."""
    if results.outlines:
        return results.outlines.region
    points = [] if wells is None else [wells[["lon", "lat"]].to_numpy()]
    if results.water_table:
        points.append(np.column_stack([results.water_table.maps[axis][[0, -1]] for axis in ("lon", "lat")]))
    return np.vstack(points)


def _joined(lines: list[np.ndarray]) -> np.ndarray:
    """With a row of NaN after each, as the outlines have."""
    return np.vstack([np.empty((0, 2)), *(part for line in lines for part in (line, [[np.nan, np.nan]]))])
