"""However a table of weather is laid out, it gives the right days or a stop whose remedy works."""

import numpy as np
import pandas as pd
import pytest

import phreatic
from phreatic.errors import InputError

SITES = pd.DataFrame({"well_id": ["01", "02"], "lon": [8.0, 9.0], "lat": [47.0, 47.0]})
RAIN = "precipitation_mm"
DAYS = pd.date_range("2019-01-01", "2020-12-31", name="date")
_RANDOM = np.random.default_rng(0)
SHOWERS = pd.Series((_RANDOM.exponential(6, 731) * (_RANDOM.random(731) < 0.4)).round(1), DAYS, name=RAIN)


@pytest.fixture
def read(tmp_path):
    """Tables are frames or text with | between rows. A dict gives them their file names."""

    def read(*tables, wells=SITES, **settings):
        named = tables[0] if isinstance(tables[0], dict) else dict(zip("wxyz", tables, strict=False))
        for name, table in named.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            text = table.replace("|", "\n") if isinstance(table, str) else table.to_csv()
            (tmp_path / f"{name}.csv").write_text(text, "utf-8")
        return phreatic.read_weather([tmp_path / f"{name}.csv" for name in named], wells, **settings)

    return read


def rain(weather, well="01"):
    return weather.to_frame(well)[RAIN]


def ones(dates):
    return f"date,{RAIN}|" + "|".join(f"{date},1" for date in dates.split())


def last_step(weather, name=RAIN):
    """The first and last day of the last value, which is unknown until then."""
    daily = weather.variables[name]
    length = daily.step_days[-1, 0]
    assert daily.wait_days[-length:, 0].tolist() == list(range(length))[::-1]
    return " ".join(weather.days[[-length, -1]].strftime("%m-%d"))


@pytest.mark.parametrize(
    ("dates", "dated_by", "covered"),
    [
        ("2020-02-01 2020-02-02 2020-02-03", None, "02-03 02-03"),
        ("2020-02-01 2020-02-02 2020-02-03 2020-03-20", None, "03-20 03-20"),
        ("2020-02-02 2020-02-09 2020-02-16", "end", "02-10 02-16"),
        ("2020-02-02 2020-02-09 2020-02-16 2020-02-25", "end", "02-17 02-25"),
        ("2020-02-02 2020-02-09 2020-02-16 2020-03-15", "end", "03-09 03-15"),
        ("2020-02-03 2020-02-10 2020-02-17", "start", "02-17 02-23"),
        ("2020-02-03 2020-02-10 2020-02-17", None, "02-17 02-23"),
        ("2020-W06 2020-W07 2020-W08", None, "02-17 02-23"),
        ("2019-12 2020-01 2020-02", None, "02-01 02-29"),
        ("2019-12-01 2020-01-01 2020-02-01", "end", "02-01 02-29"),
        ("2019-12-31 2020-01-31 2020-02-29", None, "02-01 02-29"),
        ("2020-03-31 2020-06-30 2020-09-30", None, "07-01 09-30"),
    ],
)
def test_a_row_is_unknown_until_the_days_that_it_covers_are_over(read, dates, dated_by, covered):
    weather = read(ones(dates), dated_by=dated_by)
    assert last_step(weather) == covered
    assert rain(weather).sum() == pytest.approx(len(dates.split()))


def test_weeks_say_what_was_assumed_unless_their_heading_tells(read, caplog):
    table = ones("2020-02-02 2020-02-09 2020-02-16")
    assert last_step(read(table.replace("date", "Week ending"))) == "02-10 02-16"
    assert "weather.dated_by" not in caplog.text
    read(table)
    assert "weather.dated_by" in caplog.text


def test_a_file_with_one_row_a_station_continues_the_weeks_before_it(read):
    weeks = "|".join(f"{well},2020-02-{day:02},14" for well in ("01", "02") for day in (2, 9, 16))
    header, latest = f"well_id,date,{RAIN}|", "01,2020-02-23,35|02,2020-02-23,70"
    weather = read(header + weeks, header + latest, dated_by="end")
    assert rain(weather, "02")[-8:].tolist() == [2] + [10] * 7
    with pytest.raises(InputError, match="a single date.*weather.steps"):
        read(header + latest)
    assert rain(read(header + latest, steps={RAIN: "week"})).tolist() == [5] * 7


@pytest.mark.parametrize("stamp", ["MS", "ME"])
def test_each_column_has_its_own_step(read, stamp):
    months = pd.date_range("2019", "2020-12-31", freq=stamp)
    table = SHOWERS.to_frame().assign(pumping=pd.Series(100.0 * months.month, months))
    weather = read(table, predictors="pumping")
    assert (last_step(weather), last_step(weather, "pumping")) == ("12-31 12-31", "12-01 12-31")
    assert weather.to_frame()["pumping"].tolist() == list(100 * DAYS.month)
    assert weather.known_on("2020-03-30").to_frame()["pumping"].last_valid_index() == pd.Timestamp(
        "2020-02-29"
    )


def test_a_months_pumping_copied_onto_its_days_is_known_at_its_end(read):
    table = pd.DataFrame({"pumping": 100.0 * DAYS.month}, DAYS)
    for steps, known in (({}, "2020-02-29"), ({"pumping": "day"}, "2020-03-30")):
        seen = read(table, predictors="pumping", steps=steps).known_on("2020-03-30").to_frame()
        assert seen.last_valid_index() == pd.Timestamp(known)


def test_codes_in_a_predictor_are_set_aside_and_round_figures_stay(read):
    table = "date,stage,pumping|2020-01-01,412.5,999|2020-01-02,-99.9,800|2020-01-03,9999,0|2020-01-04,412,0"
    found = read(table, predictors=["stage", "pumping"]).to_frame().fillna(-1)
    assert found.to_dict("list") == {"stage": [412.5, -1, -1, 412], "pumping": [999, 800, 0, 0]}


def test_pumping_by_the_year(read):
    weather = read("Year,Pumping|2018,5|2019,7", predictors="pumping")
    assert weather.to_frame()["pumping"].tolist() == [5] * 365 + [7] * 365
    assert last_step(weather, "pumping") == "01-01 12-31"


@pytest.mark.parametrize(("stamp", "files"), [("MS", 1), ("ME", 1), ("MS", 2)])
def test_monthly_years_may_precede_daily_ones(read, stamp, files):
    early, late = SHOWERS[:"2019"].resample(stamp).sum(), SHOWERS["2020":]
    found = rain(read(*([early, late] if files == 2 else [pd.concat([early, late])])))
    np.testing.assert_allclose(found[:"2019"].resample(stamp).sum(), early)
    np.testing.assert_allclose(found["2020":], late)


HOURS = pd.date_range("2020-05-04", periods=48, freq="h")
HOURLY = {
    "2020050413": ([f"{hour:%Y%m%d%H}" for hour in HOURS], "date", {}),
    "202005041300": ([f"{hour:%Y%m%d%H%M}" for hour in HOURS], "date", {}),
    "hours 1 to 24": (
        [f"{hour:%Y%m%d},{hour.hour + 1}" for hour in HOURS],
        "date,HH",
        {"columns": {"time": "HH"}},
    ),
    "hhmm": ([f"{hour:%F},{100 * hour.hour + 100}" for hour in HOURS], "date,time", {}),
    "24:00": ([f"{hour:%F} {hour.hour + 1:02}:00" for hour in HOURS], "date", {}),
    "parts": (
        [f"{hour:%Y,%m,%d,%H}" for hour in HOURS],
        "YEAR,MO,DY,HR",
        {"columns": {"month": "MO", "day": "DY", "time": "HR"}},
    ),
    "day of the year": ([f"{hour:%Y,%j,%H}" for hour in HOURS], "YEAR,DOY,Hour", {}),
    "stamped at the end": (list(HOURS + pd.Timedelta(hours=1)), "date", {"dated_by": "end"}),
}


@pytest.mark.parametrize("form", HOURLY)
def test_hours_add_up_to_days(read, form):
    stamps, heading, settings = HOURLY[form]
    rows = "|".join(f"{stamp},{0.5 if hour < 24 else 0.25},{hour}" for hour, stamp in enumerate(stamps))
    table = read(f"{heading},{RAIN},temperature_c|{rows}", **settings).to_frame()
    assert table.to_numpy().tolist() == [[12, 11.5], [6, 35.5]]
    assert table.index[0] == HOURS[0]


@pytest.mark.parametrize("spelling", ["%FT%T%z", "%F %H:%M"])
def test_the_hour_that_autumn_repeats_counts_twice_and_an_overlap_once(read, spelling):
    hours = pd.date_range("2019-11-02", "2019-11-04 23:00", freq="h", tz="America/Chicago").strftime(spelling)
    table = pd.Series(0.5, hours.rename("date"), name=RAIN)
    assert rain(read(pd.concat([table, table[-30:]]))).tolist() == [12, 12.5, 12]


def test_a_day_that_lacks_many_hours_is_missing_and_not_drier(read):
    table = pd.Series(0.5, pd.date_range("2020-05-01", periods=120, freq="h", name="date"), name=RAIN)
    np.testing.assert_array_equal(rain(read(table.drop(table.index[50:65]))), [12, 12, np.nan, 12, 12])


def test_codes_are_set_aside_and_limits_follow_the_step(read, caplog):
    table = SHOWERS.copy()
    table.iloc[1:6] = [999.9, 8888, 2500, -99, 640]
    np.testing.assert_array_equal(rain(read(table))[1:6], [np.nan] * 4 + [640])
    assert "rows 3, 4, 5, 6: 4 values" in caplog.text
    assert rain(read(f"date,{RAIN}|2020-06,2500|2020-07,999")).sum() == pytest.approx(3499)
    hours = "|".join(f"{hour},{600 * (hour.hour == 3)}" for hour in HOURS)
    assert rain(read(f"date,{RAIN}|{hours}")).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("unit", "per_mm"), [("0.1 mm", 10), ("m", 0.001), ("in", 1 / 25.4), ("kg m-2 s-1", 1 / 86400)]
)
def test_a_year_in_another_unit_stops_until_that_is_stated(read, unit, per_mm):
    with pytest.raises(InputError, match="mm (in )?a year.*weather.units"):
        read(SHOWERS * per_mm)
    np.testing.assert_allclose(rain(read(SHOWERS * per_mm, units={RAIN: unit})), SHOWERS)
    np.testing.assert_allclose(rain(read((SHOWERS * per_mm).rename(f"Rain ({unit})"))), SHOWERS)


def test_monsoons_and_deserts_are_believed(read):
    assert rain(read(SHOWERS * 5.01)).sum() > 8000
    assert rain(read(SHOWERS.where(DAYS.day_of_year % 60 == 0, 0))).sum() < 60
    assert rain(read(SHOWERS * 13, units={RAIN: "mm"})).sum() > 20_000


def test_units_in_headings_rows_and_notes(read):
    assert read("date,Temperature (°F),PET_in|2020-01-01,50,1|2020-01-02,32,0").to_frame().round(
        9
    ).to_numpy().tolist() == [
        [10, 25.4],
        [0, 0],
    ]
    assert rain(read("date,rain|,0.1 mm|2020-01-01,15|2020-01-02,-1")).tolist() == [1.5, 0]
    assert rain(read("month,Rain (mm/day)|2020-01,2|2020-02,3")).sum() == 149
    noted = "RS : precipitation (in 0.1 mm)||date,RS|2020-01-01,15|2020-01-02,0"
    with pytest.raises(InputError, match="gives RS in 0.1 mm.*weather.units"):
        read(noted, columns={RAIN: "RS"})
    assert rain(read(noted, columns={RAIN: "RS"}, units={RAIN: "0.1 mm"})).tolist() == [1.5, 0]


def test_temperature_from_its_extremes(read):
    columns = {"temperature_min_c": "TMIN", "temperature_max_c": "TMAX"}
    table = read("date,TMIN,TMAX|2020-01-01,-2,6|2020-01-02,1,3", columns=columns).to_frame()
    assert table["temperature_c"].tolist() == [2, 2]


@pytest.mark.parametrize("rows", ["blank", "absent"])
def test_a_record_of_wet_days_only_is_never_filled_with_rain(read, rows):
    wet = SHOWERS.astype(object).mask(SHOWERS == 0).mask((SHOWERS == 0) & (DAYS.day == 1), "T")
    table = wet.dropna() if rows == "absent" else wet
    with pytest.raises(InputError, match="never zero.*weather.blank_rain"):
        read(table)
    np.testing.assert_array_equal(rain(read(table, blank_rain="dry")), SHOWERS)
    assert rain(read(table, blank_rain="missing")).count() == wet.count()


def test_blanks_in_a_record_with_zeros_are_missing(read):
    table = SHOWERS.mask(np.random.default_rng(1).random(731) < 0.6)
    found = rain(read(table)).reindex(DAYS)
    np.testing.assert_array_equal(found, table)


ONE, NINE = (f"date,{RAIN}|2020-01-01,{mm}|2020-01-02,{mm}" for mm in (1, 9))
STATIONS = "|".join(
    f"{station},2020-01-0{day},{mm}" for station, mm in (("W,8.1,47", 1), ("E,8.8,47", 9)) for day in (1, 2)
)
PLACED = {
    "a file per well": {"02": NINE, "01": ONE},
    "the well in the file's name": {"rain_01_daily": ONE, "rain_02_daily": NINE},
    "a folder per well": {"01/w": ONE, "02/w": NINE},
    "a column per well": {"rain": ",02,01|2020-01-01,9,1|2020-01-02,9,1"},
    "wells headed as sites": {
        "w": f"site_no,date,{RAIN}|01,2020-01-01,1|01,2020-01-02,1|02,2020-01-01,9|02,2020-01-02,9"
    },
    "stations with coordinates": {"w": f"STATION,LONGITUDE,LATITUDE,DATE,{RAIN}|{STATIONS}"},
    "stations numbered as the wells are": {
        "w": f"station,lon,lat,date,{RAIN}|{STATIONS.replace('W', '02').replace('E', '01')}"
    },
    "coordinates alone": {"w": f"lon,lat,date,{RAIN}|{STATIONS.replace('W,', '').replace('E,', '')}"},
    "a well's own beside everyone's": {"all": ONE, "02": NINE},
}


@pytest.mark.parametrize("form", PLACED)
def test_each_well_gets_its_own_rain(read, form):
    weather = read(PLACED[form])
    assert [rain(weather, well).tolist() for well in ("01", "02")] == [[1, 1], [9, 9]]


def test_stations_without_coordinates_must_be_chosen_or_placed(read, tmp_path):
    table = f"STN,a,b,date,{RAIN}|{STATIONS}"
    with pytest.raises(InputError, match=r"several stations \(E, W\).*weather.where.*weather.stations"):
        read(table)
    for heading in ("station", "STN"):
        assert rain(read(table, where={heading: "e"})).tolist() == [9, 9]
    (stations := tmp_path / "stations.csv").write_text("station,x,y\nW,431000,5205000\nE,485000,5205000")
    for tables in ({"w": table}, {"W": ONE, "E": NINE}, {"rain": "date,W,E|2020-01-01,1,9|2020-01-02,1,9"}):
        weather = read(tables, stations=stations, crs="EPSG:25832")
        assert [rain(weather, well).iloc[0] for well in ("01", "02")] == [1, 9]


@pytest.mark.parametrize("form", ["a column per well", "wells headed as sites", "stations with coordinates"])
def test_wells_may_come_later(read, form):
    weather = read(PLACED[form], wells=None).for_wells(SITES)
    assert [rain(weather, well).tolist() for well in ("01", "02")] == [[1, 1], [9, 9]]


def test_one_station_joins_pumping_at_one_well(read):
    weather = read(
        "Datum;RR;Temperature (°C)|30.01.2020;1,5;-9999|31.01.2020;0;-9999",
        "well_id,date,Pumping|02,2020-01-30,7|02,2020-01-31,8|99,2020-01-31,9",
        columns={"date": "Datum", RAIN: "RR"},
        predictors=["pumping"],
    )
    assert weather.to_frame("02").to_dict("list") == {RAIN: [1.5, 0], "pumping": [7, 8]}
    assert weather.to_frame("01").fillna(-1).to_dict("list") == {RAIN: [1.5, 0], "pumping": [-1, -1]}


def test_what_pandas_exports_by_default(read):
    for table in (SHOWERS.rename_axis(None), SHOWERS.reset_index()):
        np.testing.assert_array_equal(rain(read(table)), SHOWERS)


def test_overlapping_files_that_agree_count_once_and_a_stray_date_costs_no_memory(read):
    at_nine = SHOWERS[300:].set_axis(DAYS[300:] + pd.Timedelta(hours=9))
    np.testing.assert_array_equal(
        rain(
            read(
                SHOWERS[:400],
                at_nine,
                ones("1900-01-01 2020-01-01 2120-01-01").replace("01,1|2120", "01,|2120"),
            )
        ),
        SHOWERS,
    )


@pytest.mark.parametrize(
    ("tables", "settings", "message"),
    [
        (
            ["date,temperature_c|2020-01-01,281|2020-01-02,282"],
            {},
            "rows 2, 3: .*impossible.*weather.units.*K",
        ),
        (["date,pet_mm|2020-01-01,1|2020-01-01,2"], {}, "rows 2, 3: different values .*weather.columns"),
        ([ONE, NINE], {}, "w.csv, rows 2 and .*x.csv, rows 2: different values .*name each after its well"),
        (["date,RR|2020-01-01,1"], {}, "no precipitation_mm column.*weather.columns"),
        (["date,01,02|2020-01-01,1,2"], {}, "weather.holds"),
        (["date,a,b|2020-01-01,1,2"], {"columns": {RAIN: ["a", "b"]}}, "several columns of precipitation_mm"),
        ([ONE], {"predictors": ["stage"]}, "weather.predictors: no file has a column stage"),
        ([ONE], {"where": {"Station": "a"}}, "weather.where: no file has a column Station"),
        (["well_id,date,pet_mm|1,2020-01-01,1"], {}, r"one of the study's wells \(01, 02\)"),
        (["date,pet_mm|01/02/2020,1"], {}, "weather.date_format"),
        (["date,Rain (in)|2020-01-01,1"], {"units": {RAIN: "cm"}}, "labelled in, but weather.units"),
        ([ONE], {"units": {RAIN: "K"}}, "K is no unit of precipitation_mm"),
        ([ONE], {"unit": "mm"}, "did you mean units"),
        ([f"station,lat,lon,date,{RAIN}|{STATIONS}"], {}, "within 500 km.*swapped"),
    ],
)
def test_refusals_name_the_cause(read, tables, settings, message):
    with pytest.raises(InputError, match=message):
        read(*tables, **settings)
