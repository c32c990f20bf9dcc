import zipfile
from pathlib import Path
from types import SimpleNamespace

import cdsapi
import numpy as np
import pandas as pd
import pytest
import requests
from product_files import by_month, cells, days_since, months, write_raster

from phreatic.errors import InputError
from phreatic.sources.era5 import download_era5, months_for_readings
from phreatic.sources.points import box_around
from phreatic.weather.rasters import sample_weather

SITES = pd.DataFrame({"well_id": ["007", "b"], "lon": [116.55, 117.25], "lat": [36.35, 36.85]})
LAT, LON = cells(36, 37, 0.1)[::-1], cells(116, 118, 0.1)
# Tenths: 10 a month, plus 100 in the east and 200 in the north.
PATTERN = (by_month(10 * np.arange(1, 13)) + 100 * (LON > 117) + 200 * (LAT > 36.5)[:, None]).astype(np.int16)
AT_WELLS = np.r_[np.arange(1, 13), np.arange(31, 43)]


@pytest.fixture
def store(server, monkeypatch):
    """Stands in for the Climate Data Store at the client's boundary. Totals arrive zipped."""
    fields = {
        "2m_temperature": ("t2m", (283.15, {"units": "K"})),
        "total_precipitation": ("tp", (0.002, {"units": "m"})),
        "potential_evaporation": ("pev", (-0.003, {"units": "m"})),
    }

    def retrieve(dataset, request, target):
        store.requests.append(request)
        if store.status:
            raise requests.HTTPError(response=SimpleNamespace(status_code=store.status))
        north, west, south, east = request["area"]
        days = days_since("1970", [f"{request['year'][0]}-{month}" for month in request["month"]])
        axes = days * 86400, np.arange(north, south, -0.1), np.arange(west, east, 0.1)
        variables, time = (
            dict(fields[name] for name in request["variable"]),
            {"units": "seconds since 1970-01-01"},
        )
        write_raster(target, *axes, variables, time, ("valid_time", "latitude", "longitude"))
        if "tp" in variables:
            content = Path(target).read_bytes()
            with zipfile.ZipFile(target, "w") as archive:
                archive.writestr("data_stream-mnth.nc", content)

    store = SimpleNamespace(requests=[], status=None, retrieve=retrieve)
    monkeypatch.setattr(cdsapi, "Client", lambda **_: store)
    monkeypatch.setenv("CDSAPI_URL", server.url)
    monkeypatch.setenv("CDSAPI_KEY", "key")
    return store


def test_era5_land_from_request_to_wells(store):
    box = box_around(SITES[["lon", "lat"]].to_numpy())
    period = months_for_readings(pd.Series(months("2023-01", "2023-02")))
    files = download_era5(box, period, connections=1)
    row = sample_weather([file["path"] for file in files], SITES, "era5_land").iloc[-1]
    assert [row.precipitation_mm, row.temperature_c, row.pet_mm] == pytest.approx([56, 10, 84], abs=1e-3)
    assert period == ("2022-01", "2023-02") and row.available == pd.Timestamp("2023-03-10")
    for request in store.requests:  # the plain monthly means of totals are wrong in these years
        assert ("total_precipitation" in request["variable"]) == request["product_type"][0].endswith(
            "hour_of_day"
        )
    store.requests.clear()
    download_era5(box, ("2022-01", "2023-03"), connections=1)
    assert [request["year"] for request in store.requests] == [["2023"]] * 2


def test_era5_land_without_its_licence_says_so(store):
    store.status = 403
    with pytest.raises(InputError, match="accept ERA5-Land's licence"):
        download_era5(box_around(np.array([[8.0, 47.0]])), ("2020-01", "2020-01"))
