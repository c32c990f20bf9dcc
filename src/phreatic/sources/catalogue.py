"""The products that can be downloaded: their names, addresses, logins and citations."""

from typing import NamedTuple


class Product(NamedTuple):
    title: str
    version: str
    citation: str
    size: str
    login: str | None = None
    short_name: str = ""  # in the provider's catalogue
    url: str = ""  # where there is no catalogue


def _gldas(model: str, short_name: str, size: str, doi: str = "") -> Product:
    citation = f"NASA GES DISC, {short_name} 2.1{doi and ', doi:'}{doi}; Rodell et al. 2004"
    return Product(f"GLDAS {model}, monthly", "2.1", citation, size, "earthdata", short_name)


PRODUCTS = {
    "jpl": Product(
        "JPL GRACE and GRACE-FO mascons, CRI",
        "RL06.3Mv04",
        "NASA JPL, PO.DAAC, doi:10.5067/TEMSC-3JC634",
        "46 MB",
        "earthdata",
        "TELLUS_GRAC-GRFO_MASCON_CRI_GRID_RL06.3_V4",
    ),
    "csr": Product(
        "CSR GRACE and GRACE-FO mascons",
        "RL06.3",
        "Center for Space Research, University of Texas at Austin, doi:10.15781/cgq9-nh24",
        "117 MB",
        url="https://download.csr.utexas.edu/outgoing/grace/RL0603_mascons/"
        "CSR_GRACE_GRACE-FO_RL0603_Mascons_all-corrections.nc",
    ),
    "gsfc": Product(
        "GSFC GRACE and GRACE-FO mascons, half degree",
        "RL06 v2.0",
        "NASA GSFC, https://earth.gsfc.nasa.gov/geo/data/grace-mascons",
        "531 MB",
        url="https://earth.gsfc.nasa.gov/sites/default/files/geo/"
        "GSFC.glb_.200204_202606_RL06v2.0_OBP-ICE6GD_HALFDEGREE.nc",
    ),
    "noah": _gldas("Noah 0.25°", "GLDAS_NOAH025_M", "25 MB a month, 7 GB in all", "10.5067/SXAVCZFAQLNO"),
    "vic": _gldas("VIC 1°", "GLDAS_VIC10_M", "one file a month"),
    "clsm": _gldas("CLSM 1°", "GLDAS_CLSM10_M", "one file a month", "10.5067/FOUXNLXFAZNY"),
    "era5_land": Product(
        "ERA5-Land monthly means",
        "as downloaded",
        "Copernicus Climate Change Service, doi:10.24381/cds.68d2bb30",
        "a few requests, for the wells' area",
        "cds",
        "reanalysis-era5-land-monthly-means",
    ),
    "usgs": Product(
        "USGS field measurements of depth to water",
        "as downloaded",
        "U.S. Geological Survey, Water Data for the Nation",
        "the region's wells",
    ),
}
CSR_LAND_MASK = "CSR_GRACE_GRACE-FO_RL06_Mascons_v02_LandMask.nc"
PENG_CITATION = "Peng et al. 2019, doi:10.5194/essd-11-1931-2019"

# From a month's end to its publication. Peng's rasters come out once a year, counted from the year's end.
LAG_DAYS = {"file": 0, "era5_land": 10, "land": 120, "peng": 180}


def describe_download(source: str) -> str:
    product = PRODUCTS[source]
    return f"{product.title} ({product.size})"
