"""Every way of saving the same readings gives the same result, and every ambiguity a message."""

import geopandas
import numpy as np
import pandas as pd
import pyproj
import pytest

from phreatic.errors import InputError
from phreatic.tables import sheets
from phreatic.wells.read import read_wells
from phreatic.wells.resample import monthly_means, weekly_means
from phreatic.wells.screen import screen_for_maps

SITES = "well_id,lon,lat\n007,8.5,47.25\nNA,9.125,48.5\n"
LEVELS = pd.DataFrame(
    {
        "well_id": ["007", "007", "NA", "NA"],
        "date": pd.to_datetime(["2021-03-04", "2021-03-25"] * 2),
        "level": [1234.5, 1234.25, -3.125, -3.0],
    }
)
CLEAN = LEVELS.to_csv(index=False)


@pytest.fixture
def read(tmp_path):
    def save(name, content):
        if not isinstance(content, str):
            return content or []
        (tmp_path / name).write_text(content, "utf-8", newline="")
        return [tmp_path / name]

    def read(levels=CLEAN, sites=SITES, measure="head", unit="m", **settings):
        files = save("levels.csv", levels), save("sites.csv", sites)
        return read_wells(*files, measure=measure, unit=unit, **settings)

    return read


def assert_clean(wells):
    assert wells.readings.to_numpy().tolist() == LEVELS.to_numpy().tolist()
    np.testing.assert_allclose(wells.sites[["lon", "lat"]], [[8.5, 47.25], [9.125, 48.5]], atol=1e-6)


def rows(*lines):
    return "\n".join(["well_id,date,level", *lines])


def per_date():
    return LEVELS.pivot(index="well_id", columns="date", values="level").rename(
        columns=lambda day: f"{day:%d/%m/%Y}"
    )


SAVED = {
    "semicolons and decimal commas": LEVELS.to_csv(index=False, sep=";", decimal=","),
    "tabs": LEVELS.to_csv(index=False, sep="\t"),
    "thousands": LEVELS.assign(level=LEVELS["level"].map("{:,.3f}".format)).to_csv(index=False),
    "german thousands": "well_id;date;level\n007;4.3.2021;1.234,5\n007;25.3.2021;1.234,25\n"
    "NA;4.3.2021;−3,125\nNA;25.3.2021;-3 m",
    "byte order mark and old line ends": "\ufeff" + CLEAN.replace("\n", "\r"),
    "title rows": "sep=,\nLevels; by date\nDate:,2024-01-01\n\n" + CLEAN,
    "empty rows and a footer": CLEAN.replace("\nNA", "\n\n,,\nNA") + "Total,,2462.625\n4 rows\n",
    "spaces and letter case": CLEAN.replace(",", ", ").replace("well_id", "Well ID").replace("NA", " na"),
    "heading on two lines": CLEAN.replace("level", '"Water level\n(m)"'),
    "separator ending each row": "well_id,date,level\n" + CLEAN.split("\n", 1)[1].replace("\n", ",\n"),
    "two exports joined": CLEAN + CLEAN,
    "reversed": LEVELS.iloc[::-1, ::-1].to_csv(index=False),
    "column per date": per_date().to_csv(),
    "dates over the header": ",04/03/2021,25/03/2021\n" + per_date().set_axis(["Level"] * 2, axis=1).to_csv(),
    "column per well": LEVELS.pivot(index="date", columns="well_id", values="level").to_csv(),
    "year, month and day": LEVELS.drop(columns="date").assign(day=[4, 25] * 2, year=2021, month=3).to_csv(),
    "spreadsheet serials": LEVELS.assign(date=[44259, 44280] * 2).to_csv(index=False),
} | {
    spelling: LEVELS.to_csv(index=False, date_format=spelling)
    for spelling in ("%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%y", "%B %d, %Y",
                     "%Y年%m月%d日", "%Y-%m-%dT00:00:00+09:00", "%m/%d/%Y 12:00:00 AM")
}  # fmt: skip


@pytest.mark.parametrize("form", SAVED)
def test_however_levels_are_saved_they_read_the_same(read, form):
    assert_clean(read(SAVED[form]))


def test_workbook_with_notes_sites_and_a_sheet_per_well(read, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "export.xlsx") as writer:
        pd.DataFrame({"Notes": ["Levels in metres"]}).to_excel(writer, sheet_name="About")
        sites = {"well_id": ["007", "NA"], "lon": [8.5, 9.125], "lat": ["47,25", 48.5]}
        pd.DataFrame(sites).to_excel(writer, sheet_name="Sites", startrow=2, index=False)
        for well, table in LEVELS.groupby("well_id"):
            table[["date", "level"]].to_excel(writer, sheet_name=well, index=False)
    assert_clean(read([book], [book]))


def test_a_file_per_well_is_named_after_it(read, tmp_path):
    for well, table in LEVELS.groupby("well_id"):
        table[["date", "level"]].to_csv(tmp_path / f"{well}.csv", index=False)
    assert_clean(read([tmp_path / "NA.csv", tmp_path / "007.csv"]))


def test_projected_sites_in_the_same_table_in_another_language(read, tmp_path):
    x, y = pyproj.Transformer.from_crs(4326, 25832, always_xy=True).transform([8.5, 9.125], [47.25, 48.5])
    table = LEVELS.assign(东=np.repeat(x, 2), 北=np.repeat(y, 2)).rename(columns={"well_id": "井号"})
    table.to_csv(path := tmp_path / "水位.csv", encoding="gb18030")
    settings = {"columns": {"well_id": "井号", "lon": "东", "lat": "北"}, "crs": "EPSG:25832"}
    assert_clean(read([path], None, encoding="gb18030", **settings))
    with pytest.raises(InputError, match="cannot be read as a table.*wells.encoding"):
        read([path], None, **settings)


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_sites_from_a_gis_file_use_its_own_system(read, tmp_path, suffix):
    points = geopandas.points_from_xy([8.5, 9.125], [47.25, 48.5], crs=4326)
    layer = geopandas.GeoDataFrame({"well_id": ["007", "NA"], "x": [0, 1]}, geometry=points)
    layer.to_crs(3035).to_file(path := tmp_path / f"sites.{suffix}")
    assert_clean(read(sites=[path]))


def test_degrees_minutes_and_seconds(read):
    assert_clean(read(sites="well_id\tlon\tlat\n007\t8°30'E\t47°15′00″N\nNA\t9°07'30\"\t48.5 N"))
    assert read(sites=SITES.replace("8.5,47.25", "8°30'W,47°15'S")).sites.iloc[0, 1:3].tolist() == [
        -8.5,
        -47.25,
    ]


@pytest.mark.parametrize(
    ("heading", "settings", "level_m", "measure"),
    [
        ("elevation", {"unit": "m"}, 90, "head"),
        ("elevation", {"unit": "ft", "elevation_unit": "ft"}, 27.432, "head"),
        ("elevation_m", {"unit": "cm"}, 99.9, "head"),
        ("elevation", {"unit": "ft"}, -3.048, "depth"),
    ],
)
def test_depth_becomes_a_head_only_where_the_elevation_is_certain(read, heading, settings, level_m, measure):
    wells = read(rows("a,2021-01-01,10"), f"well_id,lon,lat,{heading}\na,1,2,100", "depth", **settings)
    assert wells.readings["level_m"].tolist() == pytest.approx([level_m])
    assert wells.sites["measure"].tolist() == [measure]


def test_every_row_is_kept_or_accounted_for(read, caplog):
    strays = {
        "007,2021-04-01,-9999": "missing level",
        "007,2021-04-02,-": "missing level",
        "007,2021-04-03,-77": "missing level",
        "007,2021-04-04,ca. 12": "unreadable level",
        "007,2021-04-05,70000": "impossible level",
        "007,2021-02-30,1": "unreadable date",
        "007,2121-04-05,1": "date in the future",
        ",2021-04-05,1": "no well id",
        "7,2021-04-05,1": "no site",
        "007,2021-03-04,1234.5": "repeated reading",
        "007,2021-05-01,10": "conflicting readings",
        "007,2021-05-01,20": "conflicting readings",
    }
    wells = read(CLEAN + "\n".join(strays), missing=[-77])
    assert_clean(wells)
    assert wells.decisions.sort_values("row")[["row", "reason"]].to_numpy().tolist() == [
        [row, reason] for row, reason in enumerate(strays.values(), 6)
    ]
    assert "levels.csv, rows 14: 1 readings have no site" in caplog.text


def test_dates_without_a_time_a_day_or_a_month(read):
    wells = read(rows("007,1983-04-21,1", "007,1983-05-11 15:50,2", "007,1983-06,3", "007,1983,4"))
    monthly = monthly_means(wells.readings, wells.sites)["level_m"].sel(well="007").to_series()
    assert monthly.rename(lambda month: f"{month:%Y-%m}").to_dict() == {
        "1983-04": 1,
        "1983-05": 2,
        "1983-06": 3,
    }
    assert wells.decisions.query("readings > 0")["reason"].tolist() == ["dated by the year alone"]


def test_depths_and_elevations_in_one_table_are_never_averaged(read):
    visits = {"1982-10-12": (23.4, -10.40, -11.53), "1983-05-11": (31.5, -18.50, -19.63)}
    table = "well_id,date,level,parameter_code\n" + "".join(
        f"007,{day},{value},{code}\n"
        for day, values in visits.items()
        for value, code in zip(values, (72019, 62610, 62611), strict=True)
    )
    depths = read(table, measure="depth", unit="ft").readings["level_m"]
    assert depths.round(2).tolist() == [-7.13, -9.60]
    assert read(table, unit="ft").readings["level_m"].round(2).tolist() == [-3.51, -5.98]

    unlabelled = table.replace("parameter_code", "Art")
    with pytest.raises(InputError, match="rows 2, 3, 4.*wells.where"):
        read(unlabelled, measure="depth", unit="ft")
    assert (
        read(unlabelled, measure="depth", unit="ft", where={"Art": "72019"})
        .readings["level_m"]
        .equals(depths)
    )


@pytest.mark.parametrize("date_format", [None, "%d/%m/%Y", "%Y-%d-%m"])
def test_year_first_dates_fall_in_march_under_any_setting(read, date_format):
    wells = read(rows("007,2021-03-04,1", "007,2021-03-05,2"), date_format=date_format)
    assert wells.readings["date"].dt.month.tolist() == [3, 3]


def test_ambiguous_dates_are_refused_unless_a_format_is_given(read):
    table = rows("007,04/03/2021,1", "007,05/03/2021 14:30,2")
    with pytest.raises(InputError, match="levels.csv, rows 2, 3: .*ambiguous.*wells.date_format"):
        read(table)
    assert read(table, date_format="%d/%m/%Y").readings["date"].dt.month.tolist() == [3, 3]
    assert read(table, date_format="%m/%d/%Y").readings["date"].dt.month.tolist() == [4, 5]


def test_a_daily_record_shows_which_two_digits_are_the_year(read):
    days = pd.date_range("2021-03-01", "2021-04-30")
    for spelling, date_format in (("%d/%m/%y", None), ("%y/%m/%d", "%y/%m/%d")):
        wells = read(rows(*days.strftime(f"007,{spelling},1")), date_format=date_format)
        assert wells.readings["date"].tolist() == list(days)


def test_two_digit_years_lie_in_the_past(read):
    for date_format in (None, "%m/%d/%y"):
        wells = read(rows("007,3/25/65,1", "007,3/25/05,1"), date_format=date_format)
        assert wells.readings["date"].dt.year.tolist() == [1965, 2005]


REFUSED = {
    "rows 2, 4: well 007 is at two places": {"sites": SITES + "007,8.6,47.25"},
    "rows 2, 3: well 007 is in two aquifers": {"sites": "well_id,lon,lat,aquifer\n007,1,1,a\n007,1,1,b"},
    "sites.csv, rows 2: 35, 110 .* look swapped": {"sites": "well_id,lon,lat\n007,35,110"},
    "sites.csv, rows 2, 3: longitude and latitude look swapped": {"region": (47, 8, 49, 10)},
    "rows 2: 486704, .*wells.crs": {"sites": "well_id,lon,lat\n007,486704,5285228"},
    "do not fit ETRS89": {"sites": "well_id,lon,lat\n007,5285228,486704", "crs": "EPSG:25832"},
    "not a known coordinate system": {"crs": "UTM"},
    "rows 2, 3, 4, 5: 4 readings have no site.*leading zeros": {"sites": "well_id,lon,lat\n7,1,1"},
    "day first in some rows": {"levels": rows("007,25/03/2021,1", "007,03/26/2021,1")},
    "rows 2: 1 dates cannot be read": {"levels": rows("007,03/26/2021,1"), "date_format": "%d/%m/%Y"},
    "rows 2: the comma in 1,234 .*wells.decimal": {"levels": rows('007,2021-01-01,"1,234"')},
    "rows 3: more cells than the header": {"levels": rows("007,2021-01-01,1", "007,2021-01-02,1,5")},
    "rows 2: 1 levels cannot be read": {"levels": rows("007,2021-01-01,12 ft")},
    "labelled 'Level .ft.', but wells.unit is m": {"levels": CLEAN.replace("level", "Level (ft)")},
    "labelled 'cm', but wells.unit is m": {"levels": "well_id,date,level,unit\n007,2021-01-01,1,cm"},
    "but wells.measure is head": {"levels": CLEAN.replace("level", "Level (m bgl)")},
    "no level column; its columns are well_id, date, Wert": {"levels": CLEAN.replace("level", "Wert")},
    "several columns named level": {"levels": "well_id,date,level,level\n007,2021-01-01,1,2"},
    "no file has a column Aquifr": {"columns": {"aquifer": "Aquifr"}},
    "no lon column.*wells.sites": {"sites": None},
    "no rows under the header": {"levels": rows()},
    "rows 2: a quotation mark is not closed": {
        "levels": 'well_id,date,level,note\n007,2021-01-01,1,"dry\n007,2021-01-02,1,\n'
    },
    "2 dates cannot be read .'2020.1', '2020.5'": {"levels": rows("007,2020.1,1", "007,2020.5,1")},
    "is empty": {"levels": "\n"},
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_for_certain_is_refused_with_its_cause(read, message):
    with pytest.raises(InputError, match=message):
        read(**REFUSED[message])


def test_a_file_over_the_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_TEXT_MB", 1e-5)
    with pytest.raises(InputError, match="over the limit"):
        read()


def test_maps_take_one_aquifer(read):
    wells = read(sites="well_id,lon,lat,aquifer\n007,8,47,Shallow\nNA,8,47,deep")
    assert wells.decisions["reason"].tolist() == ["wells at one spot"] * 2
    with pytest.raises(InputError, match=r"sites.csv, rows 2, 3: .*\(Shallow, deep\).*wells.aquifer"):
        screen_for_maps(wells.readings, wells.sites)
    with pytest.raises(InputError, match="no well with readings is in 'middle'"):
        screen_for_maps(wells.readings, wells.sites, aquifer="middle")
    readings, sites, decisions = screen_for_maps(wells.readings, wells.sites, aquifer="shallow")
    assert set(readings["well_id"]) == set(sites["well_id"]) == {"007"}
    assert decisions[["well_id", "reason", "readings"]].to_numpy().tolist() == [["NA", "another aquifer", 2]]


def test_means_match_pandas_resampling():
    rng = np.random.default_rng(0)
    times = pd.Timestamp("1969-06-01") + pd.to_timedelta(rng.integers(400 * 24, size=300), "h")
    readings = pd.DataFrame(
        {"well_id": rng.choice(["b", "a"], 300), "date": times, "level_m": rng.normal(size=300)}
    )
    sites = pd.DataFrame({"well_id": ["a", "b"]})
    daily = readings.pivot_table("level_m", times.floor("D"), "well_id")
    weeks, weekly = daily.resample("W-MON", label="left", closed="left"), weekly_means(readings, sites)
    np.testing.assert_allclose(monthly_means(readings, sites)["level_m"], daily.resample("MS").mean())
    np.testing.assert_allclose(weekly["head_m"], weeks.mean())
    np.testing.assert_allclose(weekly["last_head_m"], weeks.last())
    assert weekly.indexes["time"].equals(weeks.mean().index)
