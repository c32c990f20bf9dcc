"""What agencies' exports do: several screens, datums and tables, labels, and mistyped dates."""

import numpy as np
import pandas as pd
import pytest

import phreatic
from phreatic import InputError

SITES = "well_id,lon,lat,elevation|A,8,47,100|B,8.1,47,100|C,8.2,47,100|D,8.3,47,100"
WEEKS = pd.date_range("2020-01-06", periods=20, freq="7D")


@pytest.fixture
def read(tmp_path):
    """Tables are frames or text with | between rows. A dict gives the levels their file names."""

    def save(name, table):
        text = table.replace("|", "\n") if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / f"{name}.csv").write_text(text, "utf-8")
        return tmp_path / f"{name}.csv"

    def read(levels, sites=SITES, measure="head", unit="m", **settings):
        paths = [save(*file) for file in (levels if isinstance(levels, dict) else {"levels": levels}).items()]
        return phreatic.read_wells(
            paths, sites and save("sites", sites), measure=measure, unit=unit, **settings
        )

    return read


def levels(wells):
    return wells.readings.groupby("well_id")["level_m"].agg(lambda own: own.round(3).tolist()).to_dict()


def network(dates=WEEKS):
    return pd.DataFrame(
        [(well, date, 90 + np.sin(week)) for well in "ABCD" for week, date in enumerate(dates)],
        columns=["well_id", "date", "level"],
    )


@pytest.mark.parametrize(
    ("stamps", "heading"),
    [
        ("2019071306 2019071318", "date"),
        ("201907130600 201907131800", "date"),
        ("20190713060000 20190713180000", "date"),
        ("20190713T0600Z 20190713T1800Z", "date"),
        ("2019-07-13T06 2019-07-13T18", "date"),
        ("13.07.2019,6 13.07.2019,18", "date,hour"),
        ("13.07.2019,0600 13.07.2019,1800", "date,time"),
        ("13.07.2019,6.00 13.07.2019,18.00", "date,time"),
        ("13.07.2019,0.25 13.07.2019,0.75", "date,time"),
    ],
)
def test_times_without_colons(read, stamps, heading):
    wells = read(
        f"well_id,{heading},level|" + "|".join(f"A,{stamp},{n}" for n, stamp in enumerate(stamps.split()))
    )
    assert wells.readings["date"].tolist() == list(pd.to_datetime(["2019-07-13 06:00", "2019-07-13 18:00"]))


@pytest.mark.parametrize(
    "table",
    [
        ",A,B|2020-01-01,1,3|2020-01-08,2,4",
        "Unnamed: 0,A,B|2020-01-01,1,3|2020-01-08,2,4",
        ",2020-01-01,2020-01-08|A,1,2|B,3,4",
        ",well_id,level|2020-01-01,A,1|2020-01-08,A,2|2020-01-01,B,3|2020-01-08,B,4",
        {"A": ",date,level|0,2020-01-01,1|1,2020-01-08,2", "B": ",head|2020-01-01,3|2020-01-08,4"},
    ],
)
def test_what_pandas_exports_by_default(read, table):
    assert levels(read(table, ",lon,lat|A,8,47|B,9,47")) == {"A": [1, 2], "B": [3, 4]}


def screens(column="Tube no", shift_days=0):
    one = pd.DataFrame({"borehole": "A", column: "01", "date": WEEKS[:5], "level": 90.0})
    other = one.assign(**{column: "02"}, level=89.7, date=one["date"] + pd.Timedelta(days=shift_days))
    return {"upper": one, "lower": other}


@pytest.mark.parametrize(("column", "shift_days"), [("Tube no", 0), ("Tube no", 1), ("Rohr", 0)])
def test_two_screens_of_a_borehole_are_never_averaged_unasked(read, column, shift_days):
    files, columns = screens(column, shift_days), {"well_id": "borehole"}
    with pytest.raises(InputError, match="upper.csv.*wells.id_columns"):
        read(files, columns=columns)
    wells = read(files, id_columns=["borehole", column])
    assert levels(wells) == {"A_01": [90] * 5, "A_02": [89.7] * 5}
    assert wells.sites["lon"].tolist() == [8, 8] and wells.unread_sites["well_id"].tolist() == list("BCD")
    assert levels(read(files, columns=columns, where={column: "02"})) == {"A": [89.7] * 5}
    assert read(files, columns=columns, average_repeats=True).readings["level_m"].mean() == pytest.approx(
        89.85
    )


def test_check_measurements_that_scatter_are_averaged(read):
    again = network().assign(level=lambda table: table["level"] + 0.06 * (-1) ** table.index.to_numpy())
    assert len(read(pd.concat([network(), again])).readings) == 80


def test_ids_that_a_spreadsheet_rounded_are_rebuilt_from_name_and_place(read):
    table = "id,Name,Lat,Lon,Jan-19,May-19|1E+14,Ponda,15.4,74,3,4|1E+14,Ponda,19.1,-73.5,5,6"
    with pytest.raises(InputError, match="at two places.*wells.id_columns"):
        read(table, None)
    wells = read(table, None, id_columns=["Name", "Lat", "Lon"])
    assert levels(wells) == {"Ponda_15.4_74": [3, 4], "Ponda_19.1_-73.5": [5, 6]}


def test_a_file_may_hold_its_site_above_its_levels(read, caplog):
    table = "Issued,today||well,x,y,remark,built|P7,8.5,47.5,none,1990|||"
    table += "well,date,level|P7,2020-01-01,1|P7,2020-01-08,2"
    for sites in (None, table):
        wells = read(table, sites)
        assert levels(wells) == {"P7": [1, 2]} and wells.sites["lon"].tolist() == [8.5]
    assert "WARNING" not in caplog.text


def test_each_well_is_read_on_its_own_datum(read):
    header = "well_id,parameter_code,date,value|"
    wells = read(
        {
            "old": header + "A,62610,2020-01-01,11|B,62610,2020-01-01,21|C,62611,2020-01-01,30",
            "new": header + "A,62610,2020-02-01,12|A,62611,2020-02-01,11.7|A,72019,2020-02-01,3",
            "both": header + "D,62610,2020-01-01,41|D,62611,2020-01-01,40",
        }
    )
    assert levels(wells) == {"A": [11, 12], "B": [21], "C": [30], "D": [40]}
    assert wells.decisions.query("reason == 'another datum'")["detail"].str.contains("NGVD29").sum() == 2


@pytest.mark.parametrize(
    ("table", "wrong", "right", "level_m"),
    [
        ("Level (mm)|A,2020-01-01,1250", ("depth", "m"), ("depth", "mm"), 98.75),
        ("Level [inches]|A,2020-01-01,100", ("depth", "ft"), ("depth", "in"), 97.46),
        ("Level (mAOD)|A,2020-01-01,42", ("depth", "m"), ("head", "m"), 42),
        ("Level (ft NAVD88)|A,2020-01-01,100", ("depth", "ft"), ("head", "ft"), 30.48),
        ("Level (m ü. NN)|A,2020-01-01,42", ("depth", "m"), ("head", "m"), 42),
        ("WL(mbgs)|A,2020-01-01,2", ("head", "m"), ("depth", "m"), 98),
        ("Value,Value_Units|A,2020-01-01,10,feet", ("head", "m"), ("head", "ft"), 3.048),
        ("Level,UOM|A,2020-01-01,10,mAHD", ("depth", "m"), ("head", "m"), 10),
        ("Level|,,cm|A,2020-01-01,10", ("head", "m"), ("head", "cm"), 0.1),
        ("Level|A,2020-01-01,-2", ("depth", "m"), ("height", "m"), 98),
    ],
)
def test_a_label_that_contradicts_the_config_stops_until_that_is_corrected(
    read, table, wrong, right, level_m
):
    with pytest.raises(InputError, match=r"wells\.(unit|measure)"):
        read(f"well_id,date,{table}", SITES, *wrong)
    assert levels(read(f"well_id,date,{table}", SITES, *right, elevation_unit="m")) == {"A": [level_m]}


def test_overflowing_wells_take_one_word(read):
    assert levels(read("well_id,date,level|A,2020-01-01,-2", measure="depth", measure_confirmed=True)) == {
        "A": [102]
    }


def test_a_loggers_other_quantities_are_no_levels(read):
    assert levels(read("well_id,date,value,unit|A,2020-01-01,9.5,m|A,2020-01-01,10,°C")) == {"A": [9.5]}


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        ({"A": "Date,Abstich|2020-01-01,3"}, {}, "no level column; its columns are Date, Abstich"),
        ({"logger": "Date,Level|2020-01-01,3"}, {}, "no well_id column.*name it after that well's id"),
        ("well_id,date,Level (kPa)|A,2020-01-01,3", {}, "a pressure"),
        (
            "well_id,date,Depth,Water level|A,2020-01-01,60,3",
            {"measure": "depth"},
            "either Depth or Water level",
        ),
        (
            network().assign(lon=8, lat=47, elevation=network()["level"]),
            {"sites": None},
            "changes from row to row",
        ),
        (screens(), {"id_columns": ["borehole", "Filter"]}, "no column Filter"),
        (network(), {"mesure": "head"}, "did you mean measure"),
    ],
)
def test_refusals_name_the_true_cause(read, files, settings, message):
    with pytest.raises(InputError, match=message):
        read(files, **settings)


@pytest.mark.parametrize(
    ("row", "date", "reason"),
    [
        (0, "1900-01-01", "placeholder date"),
        (19, "1970-01-01", "placeholder date"),
        (19, WEEKS[-1] + pd.Timedelta(weeks=6), "date ahead of all others"),
        (15, WEEKS[15] + pd.Timedelta(weeks=6), "date out of sequence"),
        (5, WEEKS[5] + pd.Timedelta(days=31), "date out of sequence"),
        (5, WEEKS[5] - pd.DateOffset(years=100), "date out of sequence"),
        (19, pd.Timestamp.today().normalize() + pd.Timedelta(days=10), "date in the future"),
    ],
)
@pytest.mark.parametrize("order", ["by well", "newest first"])
def test_a_date_that_the_record_shows_to_be_mistyped_is_set_aside(read, row, date, reason, order):
    table = network()
    table.loc[row, "date"] = pd.Timestamp(date)
    wells = read(table if order == "by well" else table[::-1])
    assert wells.decisions[["reason", "date"]].to_numpy().tolist() == [[reason, pd.Timestamp(date)]]
    assert len(wells.readings) == 79


def test_true_dates_stay_however_old_late_or_shuffled(read):
    old = pd.DataFrame(
        {"well_id": "A", "date": pd.to_datetime(["1911-06-14", "1969-12-01", "1970-01-01"]), "level": 95}
    )
    logger = pd.DataFrame({"well_id": "B", "date": WEEKS[-1] + pd.to_timedelta([35, 42], "D"), "level": 90})
    table = pd.concat([network(), old, logger])
    for rows in (table, *(table.sample(frac=1, random_state=seed) for seed in range(10))):
        assert len(read(rows).readings) == 85
