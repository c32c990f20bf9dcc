"""The real client, sent to the test server."""

import os

import dataretrieval
import pytest
import shapely
from dataretrieval.waterdata import WaterdataConfiguration

from phreatic.errors import InputError
from phreatic.files.tables import write_table
from phreatic.sources import usgs
from phreatic.sources.usgs import download_wells
from phreatic.wells.read import read_wells

WELL, OUTSIDE = "USGS-0375907091432201", "USGS-2"
TRIANGLE = shapely.Polygon([(-92, 37), (-90, 37), (-92, 39)])


@pytest.fixture
def publish(server):
    def publish(*readings, wells=()):
        details = {"altitude": 100, "national_aquifer_code": "N400", "aquifer_type_code": "C"}
        places = {
            WELL: [-91.7, 37.9],
            OUTSIDE: [-90.1, 38.9],
            "USGS-never-read": [-91.8, 37.5],
            **dict(wells),
        }
        server.collections["monitoring-locations"] = [
            feature(well, at, details) for well, at in places.items()
        ]
        server.collections["field-measurements"] = [
            feature(str(n), places[row["monitoring_location_id"]], row) for n, row in enumerate(readings)
        ]

    with dataretrieval.configure(WaterdataConfiguration(base_url=server.url, retries=0)):
        yield publish


def feature(name, point, properties):
    geometry = {"type": "Point", "coordinates": point}
    return {"type": "Feature", "id": name, "geometry": geometry, "properties": properties}


def reading(time, feet, known=3, **fields):
    parts = [int(part) for part in time[:10].split("-")][:known] + [None] * (3 - known)
    return {
        "monitoring_location_id": WELL,
        "parameter_code": "72019",
        "time": time,
        "value": feet,
        "unit_of_measure": "ft",
        "qualifier": None,
        **dict(zip(["year", "month", "day"], parts, strict=True)),
    } | fields


def test_depths_are_never_mixed_with_elevations(publish):
    visits = {"1982-10-12": ["23.4", "-10.40", "-11.53"], "1983-05-11": ["31.5", "-18.50", "-19.63"]}
    publish(
        *(
            reading(day, feet, parameter_code=code)
            for day, values in visits.items()
            for code, feet in zip(["72019", "62610", "62611"], values, strict=True)
        ),
        reading("1983-05-11", "9", monitoring_location_id=OUTSIDE),
    )
    sites, levels = download_wells(TRIANGLE, ("1982-01", "1983-12"))
    assert sites.to_numpy().tolist() == [[WELL, -91.7, 37.9, 30.48, "N400 confined"]]
    assert levels.level.round(2).tolist() == [7.13, 9.60]


def test_partial_dates_reach_the_well_reader_as_they_are_known(publish, tmp_path):
    publish(
        reading("1983-04-21", "10"),
        reading("1983-05-11T15:50:00+00:00", "11"),
        reading("1983-06-01", "12", known=2),
        reading("1983-01-01", "13", known=1),
        reading("1983-08-01", "90", qualifier=["Pumping"]),
    )
    paths = [tmp_path / "wells.csv", tmp_path / "levels.csv"]
    for table, path in zip(download_wells(TRIANGLE, None), paths, strict=True):
        write_table(table, path)
    wells = read_wells(paths[1:], paths[:1], measure="depth", unit="m")
    readings, decisions = wells.readings, wells.decisions
    assert readings.date.dt.month.tolist() == [4, 5, 6] and decisions.readings.sum() == 2


def test_no_readings_and_a_failing_service_get_a_message(publish, server):
    publish()
    with pytest.raises(InputError, match="no measurement"):
        download_wells(TRIANGLE, None)
    with pytest.raises(InputError, match="no measurement"):
        download_wells(shapely.box(8, 47, 9, 48), None)
    server.faults["items"] = [503]
    with pytest.raises(InputError, match="service failed.*503"):
        download_wells(TRIANGLE, None, refresh=True)


def test_bounds_are_not_taken_for_levels(publish):
    qualifiers = [["Static"], ["Above"], ["Below", "Revised"], ["Dry"], ["GWTideAffected"], None]
    publish(*(reading(f"199{n}-01-01", "10", qualifier=said) for n, said in enumerate(qualifiers)))
    _, levels = download_wells(TRIANGLE, None)
    assert levels.dropna().date.str[:4].tolist() == ["1990", "1994", "1995"]


def many_wells(publish, count):
    wells = {f"USGS-{n:015}": [-91.99 + n / count, 37.2] for n in range(count)}
    publish(*(reading("2001-01-01", "10", monitoring_location_id=well) for well in wells), wells=wells)


def test_twenty_thousand_wells_take_four_requests(publish, server):
    many_wells(publish, 20_000)
    sites, levels = download_wells(TRIANGLE, None)
    assert len(sites) == len(levels) == 20_000 and len(server.requests) == 4


def test_the_hourly_limit_is_named_and_the_next_run_goes_on(publish, server, monkeypatch):
    monkeypatch.setattr(usgs, "SITES_IN_A_STRIP", 11)
    many_wells(publish, 30)
    server.faults["items"] = [None, None, 429]
    with pytest.raises(InputError, match="hourly limit.*API_USGS_PAT"):
        download_wells(TRIANGLE, None)
    server.requests.clear()
    assert len(download_wells(TRIANGLE, None)[1]) == 30 and len(server.requests) == 2


def test_new_readings_arrive_on_request_or_after_a_day(publish, tmp_path):
    def count_after_publishing(count, **options):
        publish(*(reading(f"199{n}-01-01", "10") for n in range(count)))
        return len(download_wells(TRIANGLE, None, **options)[1])

    assert [
        count_after_publishing(1),
        count_after_publishing(2),
        count_after_publishing(3, refresh=True),
    ] == [1, 1, 3]
    for answer in (tmp_path / "cache/usgs").iterdir():
        os.utime(answer, (0, 0))
    assert count_after_publishing(4) == 4
