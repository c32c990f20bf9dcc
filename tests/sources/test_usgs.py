"""The real client, sent to the test server."""

import json

import dataretrieval
import pytest
import shapely
from dataretrieval.waterdata import WaterdataConfiguration

from phreatic.errors import InputError
from phreatic.files.tables import write_table
from phreatic.sources.usgs import download_wells
from phreatic.wells.read import read_wells

WELL, OUTSIDE = "USGS-0375907091432201", "USGS-2"
TRIANGLE = shapely.Polygon([(-92, 37), (-90, 37), (-92, 39)])


@pytest.fixture
def publish(server):
    def collection(name, features):
        path = server.folder / f"ogcapi/v1/collections/{name}/items"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name("schema").write_text('{"properties": {"id": {}}}')  # asked for when nothing matches
        path.write_text(json.dumps({"features": features, "numberReturned": len(features), "links": []}))

    def publish(*readings):
        collection("field-measurements", [feature(str(n), None, row) for n, row in enumerate(readings)])
        details = {"altitude": 100, "national_aquifer_code": "N400", "aquifer_type_code": "C"}
        sites = [
            feature(WELL, [-91.7, 37.9], details),
            feature(OUTSIDE, [-90.1, 38.9], dict.fromkeys(details)),
        ]
        collection("monitoring-locations", sites)

    with dataretrieval.configure(WaterdataConfiguration(base_url=server.url, retries=0)):
        yield publish


def feature(name, point, properties):
    geometry = point and {"type": "Point", "coordinates": point}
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
    _, readings, decisions = read_wells(paths[1:], paths[:1], measure="depth", unit="m")
    assert readings.date.dt.month.tolist() == [4, 5, 6] and decisions.readings.sum() == 2


def test_no_readings_and_a_failing_service_get_a_message(publish, server):
    publish()
    with pytest.raises(InputError, match="no measurement"):
        download_wells(TRIANGLE, None)
    server.faults["items"] = [503]
    with pytest.raises(InputError, match="service failed"):
        download_wells(TRIANGLE, None)
