"""The real client, sent to the test server."""

import pandas as pd
import pytest
from data_server import TOKEN
from hypothesis import given
from hypothesis import strategies as st
from product_files import months

from phreatic.errors import InputError
from phreatic.sources import era5
from phreatic.sources.era5 import download_era5, months_for_readings
from phreatic.sources.points import box_around
from phreatic.sources.raster import Box
from phreatic.weather.read import read_weather

SITES = pd.DataFrame({"well_id": ["007", "b"], "lon": [116.55, 117.25], "lat": [36.35, 36.85]})
BOX, MONTH = Box(8, 47, 9, 48), ("2020-01", "2020-01")
FULL = "Number queued requests for this dataset is temporarily limited. Please configure your scripts."


@pytest.fixture
def store(server, monkeypatch):
    monkeypatch.setitem(era5.POLLING, "sleep_max", 0)
    return server


def test_era5_land_from_request_to_wells(store):
    box = box_around(SITES[["lon", "lat"]].to_numpy())
    period = months_for_readings(pd.Series(months("2023-01", "2023-02")))
    files = download_era5(box, period, connections=1)
    weather = read_weather([file["path"] for file in files], SITES, source="era5_land")
    assert weather.to_frame().loc["2023-02-28"].tolist() == pytest.approx([2, 10, 3], abs=1e-3)
    assert period == ("2022-01", "2023-02") and weather.variables["pet_mm"].wait_days[-1] == 10
    for request in store.jobs:  # the plain monthly means of totals are wrong in these years
        assert ("total_precipitation" in request["variable"]) == request["product_type"][0].endswith(
            "hour_of_day"
        )
    store.jobs.clear()
    download_era5(box, ("2022-01", "2023-03"), connections=1)
    assert [request["year"] for request in store.jobs] == [["2023"]] * 2


def test_a_record_since_1950_takes_ten_requests(store):
    files = download_era5(BOX, ("1950-01", "2026-10"))
    assert len(files) == len(store.jobs) == 10


def test_yearly_files_of_the_first_release_are_used(store):
    for year in (2011, 2012):
        download_era5(BOX, (f"{year}-01", f"{year}-12"))
    store.jobs.clear()
    download_era5(BOX, ("2009-01", "2014-12"), connections=1)
    assert [job["year"] for job in store.jobs] == [["2009", "2010"], ["2013", "2014"]] * 2


PERIODS = st.lists(
    st.sampled_from(pd.period_range("1990-01", "2025-12", freq="M").astype(str).tolist()),
    min_size=2,
    max_size=2,
).map(sorted)


@given(PERIODS, st.lists(PERIODS, max_size=3))
def test_requests_cover_each_month_once_whatever_was_fetched_before(period, earlier):
    cached = []
    for former in earlier:
        cached += [(span[0], span[-1]) for span in era5._spans(former, cached)]
    spans = list(era5._spans(period, cached))
    assert sum(spans, []) == months(*period).strftime("%Y-%m").tolist()
    for span in spans:
        assert len({month[:4] for month in span}) * len({month[5:] for month in span}) == len(span)


def test_a_full_queue_is_waited_for_and_its_reason_told(store, caplog):
    store.rejections = [FULL] * 7
    assert len(download_era5(BOX, MONTH, connections=1)) == 2
    assert "temporarily limited" in caplog.text and TOKEN not in caplog.text
    store.rejections = [FULL] * 16
    with pytest.raises(InputError, match="16 times.*temporarily limited.*Run again later") as failure:
        download_era5(BOX, ("2021-01", "2021-01"), connections=1)
    assert "downloads.period" not in str(failure.value)


@pytest.mark.parametrize(
    "reason, remedy",
    [
        ("required licences not accepted", "accept ERA5-Land's licence"),
        ("Your request is too large, please reduce your selection.", "fewer years"),
        ("None of the data you have requested is available yet: no data", "months that it has"),
        ("Something unforeseen", "source: file"),
    ],
)
def test_any_other_refusal_is_quoted_with_its_own_remedy(store, reason, remedy):
    store.rejections = [reason] * 2
    with pytest.raises(InputError, match=f"{reason}.*{remedy}"):
        download_era5(BOX, MONTH, connections=1)
    assert len(store.jobs) <= 2


@pytest.mark.parametrize("key, cause", [("wrong", "Authentication failed"), ("1234:abcd", "former Climate")])
def test_a_wrong_key_says_where_to_get_one(store, monkeypatch, key, cause):
    monkeypatch.setenv("CDSAPI_KEY", key)
    with pytest.raises(InputError, match=f"{cause}.*CDSAPI_KEY"):
        download_era5(BOX, MONTH)


def test_an_outage_while_waiting_does_not_lose_the_place_in_the_queue(store):
    store.faults["results"] = [503, 502]
    assert len(download_era5(BOX, MONTH, connections=1)) == len(store.jobs) == 2
