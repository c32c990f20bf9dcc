"""A basin's grid and storage, from files on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from phreatic.api.settings import checked
from phreatic.config import sources
from phreatic.config.paths import find_inputs
from phreatic.evaluation.areas import area_weights_km2
from phreatic.evaluation.trends import storage_trends
from phreatic.evaluation.volumes import storage_series
from phreatic.files.stored import Stored
from phreatic.sources.region import Region
from phreatic.storage.variables import Drivers, Storage

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(repr=False, eq=False)
class Basin(Stored):
    """A region with its water storage, as xarray datasets."""

    region: Region
    """The grid, with each pixel's area and zone."""
    storage: Storage
    """Total and groundwater storage in mm."""
    drivers: Drivers
    """The fields that a reconstruction learns from."""

    @property
    def series(self) -> pd.DataFrame:
        """Monthly storage of the region and each zone."""
        return storage_series(self.storage, area_weights_km2(self.region))

    @property
    def trends(self) -> pd.DataFrame:
        """The trends of that storage, with their intervals."""
        return storage_trends(self.storage, area_weights_km2(self.region))[1]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the region's total and groundwater storage."""
        rows = self.series.query("area == 'region'")
        series = rows.set_index(pd.to_datetime(rows["month"]))[["tws_mm", "gws_mm"]]
        return series.set_axis(["total", "groundwater"], axis=1).plot(ax=ax, ylabel="storage anomaly (mm)")

    def __repr__(self) -> str:
        time = self.storage.indexes["time"]
        return (
            f"<Basin of {float(self.region.area_km2.sum()):,.0f} km² in {int(self.region.inside.sum()):,} "
            "pixels, "
            f"with storage from {time[0]:%Y-%m} to {time[-1]:%Y-%m}>"
        )


def read_basin(outline: str | Path | None = None, *, grace: Any, land: Any, **settings: Any) -> Basin:
    """A basin from its `outline` or `bounds`, and the files, folders or patterns of GRACE and a land model.

    `settings` are the other keys of the config's `region`, `grace` and `storage` sections.
    """
    from phreatic.sources.gldas import read_land  # these are slow to load
    from phreatic.sources.grace import read_grace
    from phreatic.sources.grid import region_grid
    from phreatic.sources.outlines import read_shapes
    from phreatic.storage.balance import water_balance
    from phreatic.storage.stores import read_store

    def take(section: Any) -> dict[str, Any]:
        return {key: settings.pop(key) for key in section.model_fields if key in settings}

    of_grace, of_storage = (
        checked(sources.Grace, take(sources.Grace) | {"path": grace}),
        take(sources.Storage),
    )
    balance, of_land = checked(sources.Storage, of_storage), checked(sources.Land, {"path": land})
    of_region = checked(sources.Region, settings | {"outline": outline})
    for section in (of_region, of_grace, of_land, balance):
        find_inputs(section, Path())
    region = region_grid(read_shapes(**of_region.model_dump(exclude={"resolution"})), of_region.resolution)
    total, model = (
        read_grace(of_grace.path or [], region, of_grace.unit),
        read_land(of_land.path or [], region),
    )
    stores = {
        name: read_store(path, region, model, **balance.layout) for name, path in balance.stores.items()
    }
    options = balance.gapfill, balance.smoothing_km, of_grace.gain_factors
    return Basin(region, *water_balance(region, [total], [model], stores, *options))
