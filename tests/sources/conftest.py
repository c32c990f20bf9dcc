import os

import numpy as np
import pandas as pd
import pytest
import tenacity
from data_server import DataServer
from product_files import by_month, cells, write_gldas, write_grace, write_raster

from phreatic.sources import retries
from phreatic.sources.catalogue import CSR_LAND_MASK

USERS_OWN = ("EARTHDATA", "CDSAPI", "NETRC", "API_USGS", "NO_PROXY", "ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The test server in place of the internet, with an empty cache and home, and good credentials."""
    server = DataServer(tmp_path / "served")
    for name in [name for name in os.environ if name.upper().startswith(USERS_OWN)]:
        monkeypatch.delenv(name)
    for name, value in (
        server.environment | {"HOME": tmp_path, "PHREATIC_CACHE": tmp_path / "cache"}
    ).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(retries, "PAUSES", tenacity.wait_none())
    yield server
    server.close()


@pytest.fixture
def publish_noah(server):
    def publish(months, holds=None):
        """Returns the granules' names. Soil water follows the seasons."""
        folder, axis = server.folder / "GLDAS_NOAH025_M", cells(0, 6, 0.25)
        folder.mkdir(exist_ok=True)
        names = []
        for month in pd.to_datetime(months):
            names.append(f"GLDAS_NOAH025_M.A{month:%Y%m}.021.nc4")
            soil_mm = 400 + 50 * np.sin(np.pi * month.month / 6)
            write_gldas(folder / names[-1], [holds or month], axis, axis, soil_mm)
        return names

    return publish


@pytest.fixture
def publish_csr(server):
    def publish(months):
        """Returns the file's address. Groundwater falls by 3 mm a month, under `publish_noah`'s soil."""
        axis = cells(-15, 15, 0.25)
        tws_cm = by_month(
            5 * np.sin(np.pi * months.month / 6) - 0.3 * (12 * (months.year - 2005) + months.month)
        )
        noise_cm = np.random.default_rng(0).normal(0, 0.01, (months.size, axis.size, axis.size))
        write_grace(
            server.folder / "csr.nc", months + pd.Timedelta(days=15), axis, axis, tws_cm + noise_cm, "csr"
        )
        write_raster(
            server.folder / CSR_LAND_MASK, [0], axis, axis, {"LO_val": (np.ones((120, 120)), {})}, {}
        )
        return "https://download.csr.utexas.edu/csr.nc"

    return publish
