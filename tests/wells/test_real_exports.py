"""Agencies' own exports, read with settings alone."""

import pytest

from phreatic.errors import InputError
from phreatic.wells.hindsight.chain import screen_with_hindsight
from phreatic.wells.observations import Wells
from phreatic.wells.read import read_wells
from phreatic.wells.screen import screen_for_forecasts, screen_for_maps


@pytest.fixture
def read(shared):
    def read(levels, sites="", **settings):
        files = [
            sorted((shared / "samples/well-exports").glob(name)) if name else [] for name in (levels, sites)
        ]
        return read_wells(*files, **settings)

    return read


def first(wells):
    well, date, level_m = wells.readings.iloc[0]
    return well, f"{date:%Y-%m-%d}", round(level_m, 3)


def test_california(read):
    wells = read("cal*/GWL*", "cal*/GST*", measure="depth", unit="ft", columns={"level": "rp_reading"})
    assert first(wells) == ("389392N1228729W001", "1965-11-19", round(-79.2 * 0.3048, 3))
    averaged = wells.decisions.query("action == 'averaged'").drop_duplicates(["well_id", "date"])
    assert len(wells.readings) + wells.decisions["readings"].sum() - len(averaged) == 3149


def test_france(read):
    columns = {"well_id": "code_bss", "date": "date_mesure", "level": "niveau_nappe_eau"}
    wells = read("fra*/combined*", "fra*/selected*", measure="head", unit="m", columns=columns)
    assert (len(wells.sites), len(wells.readings)) == (3, 20000)
    assert screen_for_maps(wells.readings, wells.sites)[0]["level_m"].min() > 0  # one logger reads -124 m


def test_germany(read):
    columns = {"well_id": "Grundwassernummer", "date": "Messzeitpunkt", "level": "Messwert"}
    columns |= {"lon": "Ostwert", "lat": "Nordwert"}
    wells = read("ger*/*", measure="head", unit="m", columns=columns, crs="EPSG:25832")
    assert (first(wells), len(wells.readings)) == (("0101/372-4", "1962-11-05", 413.27), 3087)
    assert wells.sites[["lon", "lat"]].round(2).to_numpy().tolist() == [[8.82, 47.72]]


def test_india(read):
    settings = {"measure": "depth", "unit": "m", "columns": {"lon": "Longtitude"}}
    wells = read("ind*/UttarP*", **settings)
    assert len(wells.readings) + (wells.decisions["reason"] == "no site").sum() == 1617
    with pytest.raises(InputError, match="Haryana.*no readings.*missing level"):
        read("ind*/Haryana*", **settings)


def test_usgs(shared, tmp_path):
    (sites := tmp_path / "sites.csv").write_text(
        "site_no,dec_long_va,dec_lat_va\n434400121275801,-121.47,43.73"
    )
    wells = read_wells(
        [shared / "samples/well-exports/usgs_rdb/gwlevels.rdb"], [sites], measure="depth", unit="ft"
    )
    assert first(wells) == ("434400121275801", "2016-10-26", -8.635)
    assert wells.decisions["reason"].tolist() == ["single reading"]


@pytest.mark.parametrize(
    ("case", "measure", "faults"),
    [
        ("ganga-long", "depth", {}),
        ("swiss-forecast", "head", {}),
        ("basel-forecast", "head", {"BS1069": 28, "BS4448": 2}),
    ],
)
def test_sensor_faults_go_while_monsoons_floods_and_droughts_stay(shared, case, measure, faults):
    data = shared / "cases" / case / "data"
    wells = read_wells([data / "levels.csv"], [data / "wells.csv"], measure=measure, unit="m")
    for screen in (screen_for_maps, screen_for_forecasts):
        assert screen(wells.readings, wells.sites)[-1].groupby("well_id").size().to_dict() == faults


@pytest.mark.parametrize(
    ("case", "measure", "reasons"),
    [
        ("ganga-mixed", "depth", set()),
        ("swiss-reconstruct", "head", set()),
        ("bangkok-simulate", "head", set()),
        ("chile", "depth", {"spike", "datum jump"}),
    ],
)
def test_no_real_well_is_taken_for_misread(shared, case, measure, reasons):
    data = shared / "cases" / case / "data"
    wells = read_wells([data / "levels.csv"], [data / "wells.csv"], measure=measure, unit="m")
    screened = screen_with_hindsight(Wells(wells.sites, wells.readings))
    assert set(screened.decisions["reason"]) == reasons
    assert len(screened.readings) > 0.99 * len(wells.readings)
