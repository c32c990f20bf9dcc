import pandas as pd
import pytest

from phreatic.errors import InputError
from phreatic.weather.tables import read_weather


@pytest.fixture
def read(tmp_path):
    def read(*tables, **settings):
        paths = [tmp_path / f"weather{number}.csv" for number in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            path.write_text(table.replace("|", "\n"), "utf-8")
        return read_weather(paths, ["01", "02"], **settings)

    return read


@pytest.mark.parametrize(
    ("dates", "start", "end"),
    [
        ("2020-02-01 2020-02-02 2020-02-03", "2020-02-03", "2020-02-03"),
        ("2020-02-01 2020-02-02 2020-02-03 2020-03-20", "2020-03-20", "2020-03-20"),
        ("2020-02-02 2020-02-09 2020-02-16", "2020-02-10", "2020-02-16"),
        ("2020-02-02 2020-02-09 2020-02-16 2020-02-25", "2020-02-17", "2020-02-25"),
        ("2019-12 2020-01 2020-02", "2020-02-01", "2020-02-29"),
        ("2019-12-01 2020-01-01 2020-02-01", "2020-02-01", "2020-02-29"),
        ("2019-12-31 2020-01-31 2020-02-29", "2020-02-01", "2020-02-29"),
    ],
)
def test_a_row_is_unknown_until_the_days_that_it_covers_are_over(read, dates, start, end):
    last = read("date,precipitation_mm|" + "|".join(f"{date},1" for date in dates.split())).iloc[-1]
    assert last[["start", "date", "available"]].tolist() == list(pd.to_datetime([start, end, end]))


def test_hours_add_up_to_days(read):
    weather = read("date,precipitation_mm,temperature_c|2020-01-01 06:00,1,2|2020-01-01 18:00,3,6")
    assert weather[["precipitation_mm", "temperature_c"]].to_numpy().tolist() == [[4, 4]]


def test_one_station_joins_pumping_at_each_well(read):
    weather = read(
        "Datum;RR;Temperature (°C)|30.01.2020;1,5;-9999|31.01.2020;0;-9999",
        "well_id,date,Pumping|02,2020-01-30,7|02,2020-01-31,8|99,2020-01-31,9",
        columns={"date": "Datum", "precipitation_mm": "RR"},
        predictors=["pumping"],
    )
    assert weather.drop(columns=["start", "date", "available"]).fillna(-1).to_dict("list") == {
        "well_id": ["01", "01", "02", "02"],
        "precipitation_mm": [1.5, 0, 1.5, 0],
        "pumping": [-1, -1, 7, 8],
    }


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        ("date,temperature_c|2020-01-01,281", {}, "rows 2: .*outside -90 to 60.*Convert them to °C"),
        ("date,pet_mm|2020-01-01,1|2020-01-01,2", {}, "rows 2, 3: different values for one date"),
        ("date,rain_in|2020-01-01,1", {}, "no precipitation_mm column.*weather.columns"),
        (
            "date,pet_mm|2020-01-01,1",
            {"predictors": ["stage"]},
            "weather.predictors: no file has a column stage",
        ),
        ("well_id,date,pet_mm|1,2020-01-01,1", {}, r"one of the study's \(01, 02\)"),
        ("date,pet_mm|01/02/2020,1", {}, "weather.date_format"),
    ],
)
def test_refusals_name_the_cause(read, table, settings, message):
    with pytest.raises(InputError, match=message):
        read(table, **settings)


@pytest.mark.parametrize(("months", "days"), [(8, 100), (60, 10)])
def test_monthly_and_daily_rows_in_one_table_are_refused(read, months, days):
    dates = pd.date_range(end="2019-12-01", periods=months, freq="MS").union(
        pd.date_range("2020", periods=days)
    )
    with pytest.raises(InputError, match="days apart.* a file of its own"):
        read("date,precipitation_mm|" + "|".join(f"{date:%Y-%m-%d},1" for date in dates))
