import importlib
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data_server import TOKEN, DataServer
from product_files import by_month, cells, write_gldas, write_grace, write_raster

from phreatic.sources import transfer
from phreatic.sources.catalogue import CSR_LAND_MASK

STUBS = Path(__file__).parents[1] / "stubs"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The test server, with an empty cache and home, a good token, and NASA's client replaced."""
    (tmp_path / "served").mkdir()
    server = DataServer(tmp_path / "served")
    for name in [
        name for name in os.environ if name.startswith(("EARTHDATA", "CDSAPI", "NETRC", "API_USGS"))
    ]:
        monkeypatch.delenv(name)
    settings = {"TEST_SERVER": server.url, "EARTHDATA_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
    settings |= {"HOME": tmp_path, "PHREATIC_CACHE": tmp_path / "cache", "PYTHONPATH": STUBS}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.syspath_prepend(STUBS)
    assert Path(importlib.import_module("earthaccess").__file__).parent == STUBS
    monkeypatch.setattr(transfer, "PAUSES_S", (0, 0))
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
        return f"{server.url}/csr.nc"

    return publish
