"""The region, the gridded inputs and the water balance."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from phreatic.config.base import (
    DEMO_FOLDER,
    InputPath,
    OneOrMore,
    Period,
    Section,
    TableLayout,
    manifest_path,
)


def _public_url(url: str) -> str:
    # The config is copied into the results, so it must hold no password or token.
    if not re.fullmatch(r"https?://[^@?\s]+", url):
        raise ValueError("give a plain http(s) address, without a login or a query")
    return url


def _store_name(name: str) -> str:
    taken = ("tws", "gws", "soil", "snow", "canopy", "filled", "mascon", "time", "lat", "lon", "crs")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name.startswith(("tws_", "gws_")) or name in taken:
        raise ValueError(f"name the store in lower case, such as reservoirs, and not {', '.join(taken)}")
    return name


PublicUrl = Annotated[str, AfterValidator(_public_url)]
StoreName = Annotated[str, AfterValidator(_store_name)]
Longitude = Annotated[float, Field(ge=-180, le=360)]
Latitude = Annotated[float, Field(ge=-90, le=90)]


class Region(Section):
    outline: InputPath | None = None
    """The basin's polygons, in any format that geopandas reads and any coordinate system."""
    bounds: tuple[Longitude, Latitude, Longitude, Latitude] | None = None
    """West, south, east and north in degrees, in place of an outline. West may exceed east, across 180°."""
    zones: InputPath | None = None
    """Named polygons; scores and series are also given for each."""
    zone_column: str | None = None
    """The column that names the zones. Without it: `name`, `zone`, or the first column of text."""
    crs: str | None = None
    """The system of the outline and zones, such as `EPSG:32633`, where the files do not state it."""
    where: dict[str, OneOrMore[str]] = {}
    """Take only the outline's polygons that have these values, as in `{Aquifer_Name: Cedar Valley}`."""
    resolution: float | None = Field(None, ge=0.01, le=3)
    """Pixel size in degrees; edges lie on its multiples, as GLDAS's do. Without it: 0.25, or finer where the
    region would fill under 40 such pixels."""

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if (self.outline is None) == (self.bounds is None):
            raise ValueError("give either outline or bounds")
        if self.where and self.bounds:
            raise ValueError("where chooses polygons of an outline; give one, or leave where out")
        if self.bounds and (self.bounds[1] >= self.bounds[3] or (self.bounds[2] - self.bounds[0]) % 360 == 0):
            raise ValueError("bounds enclose no area; write them as [west, south, east, north]")
        return self


class Product(Section):
    """A gridded input, or an ensemble of them."""

    demo_file: ClassVar[str]
    source: OneOrMore
    path: OneOrMore[InputPath] | None = None

    @model_validator(mode="after")
    def _path_matches_source(self) -> Self:
        if "file" in self.source and not self.path:
            raise ValueError("give the path of your own files, or a source to download")
        if self.path and "file" not in self.source:
            raise ValueError("path is read only with source: file; set that, or leave path out")
        return self

    @property
    def files(self) -> dict[str, list[str]]:
        """Each source's netCDF files or, for a download, the manifest that lists them."""
        local = {"file": self.path or [], "demo": [f"{DEMO_FOLDER}/{self.demo_file}"]}
        return {source: local.get(source, [manifest_path(source)]) for source in self.source}


class Grace(Product):
    demo_file = "grace.nc"
    source: OneOrMore[Literal["jpl", "csr", "gsfc", "file", "demo"]] = ["file"]
    """Whose mascons to download, or `file`. A list is an ensemble, and its spread the uncertainty."""
    path: OneOrMore[InputPath] | None = None
    """For `file`: one product's netCDF file, or a folder of its granules."""
    unit: Literal["m", "cm", "mm"] | None = None
    """For `file`: the unit of water thickness, where the file does not state it."""
    gain_factors: bool = False
    """Multiply by JPL's gain factors, and subtract the land model at its own resolution."""

    def unit_of(self, source: str) -> str | None:
        return self.unit if source == "file" else None

    @model_validator(mode="after")
    def _gain_factors_exist(self) -> Self:
        if self.gain_factors and {"csr", "gsfc"} & set(self.source):
            raise ValueError("only JPL's mascons have gain factors; leave out gain_factors, or csr and gsfc")
        return self


class Land(Product):
    demo_file = "gldas.nc"
    source: OneOrMore[Literal["noah", "vic", "clsm", "file", "demo"]] = ["file"]
    """Which GLDAS 2.1 model to download, or `file`. A list is an ensemble."""
    path: OneOrMore[InputPath] | None = None
    """For `file`: one model's monthly netCDF file, or a folder of its granules."""


class Storage(TableLayout):
    gapfill: Literal["seasonal_spline", "cubic_spline"] = "seasonal_spline"
    """How missing months are estimated. `cubic_spline` is the paper's, and poor over long gaps."""
    smoothing_km: float = Field(300, ge=0, le=400)
    """Radius of the Gaussian that brings the other stores to GRACE's footprint; JPL's mascons are averaged
    over instead. 0 subtracts them unsmoothed, as the paper does."""
    stores: dict[StoreName, InputPath] = {}
    """Further stores to subtract, as in `{reservoirs: data/reservoirs.csv, glaciers: data/ice.nc}`: a monthly
    netCDF field of water thickness, or a table of `month` and `storage_km3` for the whole region."""

    @property
    def layout(self) -> dict[str, Any]:
        """The keywords of `storage.stores.read_store`."""
        return self.model_dump(include=set(TableLayout.model_fields))


class Downloads(Section):
    cache: str | None = None
    """The folder that all studies share. Without it: `$PHREATIC_CACHE`, or else the user's cache folder."""
    period: Period | None = None
    """First and last month of GLDAS, ERA5-Land and USGS readings to fetch. Without it: up to the newest."""
    urls: dict[Literal["csr", "gsfc"], PublicUrl] = {}
    """Where a mascon file is now, once its provider has moved or renamed it."""
    connections: int = Field(4, ge=1, le=16)
    """Files fetched at once from each provider."""
    timeout_s: int = Field(60, ge=1, le=3600)
    """A server that stays silent this long is tried again."""
