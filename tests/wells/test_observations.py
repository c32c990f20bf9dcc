import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import phreatic
from phreatic import InputError, Wells
from phreatic.wells.resample import monthly_means

HEADS = pd.DataFrame({"b": [1.0, np.nan, 3], 7: [4.0, 5, -9999]}, pd.date_range("2020-01-31", periods=3))


def test_pandas_objects_become_wells():
    long = HEADS.rename_axis("date").reset_index().melt("date", var_name="well_id")
    for table in (HEADS, HEADS[::-1], HEADS.tz_localize("Europe/Zurich"), long):
        wells = Wells.of(table)
        assert wells.readings[["well_id", "level_m"]].to_numpy().tolist() == [
            ["7", 4],
            ["7", 5],
            ["b", 1],
            ["b", 3],
        ]
        assert wells.sites[["lon", "lat"]].isna().all(axis=None) and Wells.of(wells) is wells
    one = Wells.of(HEADS["b"])
    assert monthly_means(one.readings, one.sites)["level_m"].values.tolist() == [[1], [3]]
    assert repr(one) == "1 well (b) with 2 readings, 2020-01-31 to 2020-02-02"


def test_sites_may_come_with_the_heads():
    sites = pd.DataFrame({"lon": [8, 9], "lat": 47, "trigger_m": [0.5, 2]}, ["b", "spare"])
    wells = Wells.of(HEADS, sites)
    assert wells.sites.set_index("well_id")["lon"].fillna(-1).to_dict() == {"7": -1, "b": 8}
    assert wells.unread_sites["well_id"].tolist() == ["spare"]
    assert wells.site_value("Trigger (m)")["b"] == 0.5


def test_sites_take_the_usual_headings_and_need_degrees():
    sites = pd.DataFrame({"Well ID": ["b"], "Longitude": 8, "LAT": 47, "Elevation (m)": 410})
    assert Wells.of(HEADS["b"], sites).sites.iloc[0, :4].tolist() == ["b", 8, 47, 410]
    with pytest.raises(InputError, match="not in degrees"):
        Wells.of(HEADS, sites.assign(Longitude=500_000))
    with pytest.raises(InputError, match="two columns of lon"):
        Wells.of(HEADS, sites.assign(lon=8))


@pytest.mark.parametrize(
    ("heads", "message"),
    [
        (HEADS.reset_index(drop=True), "needs dates"),
        (HEADS.set_axis(["01/02/2020", "02/02/2020", "03/02/2020"]), "needs dates"),
        (HEADS.assign(note="dry"), "does not hold numbers"),
        (pd.concat([HEADS, HEADS + 0.1]), "two heads on"),
        (HEADS * np.nan, "no date with a value"),
        ("levels.csv", "read_wells"),
    ],
)
def test_what_is_no_table_of_heads_is_refused(heads, message):
    with pytest.raises(InputError, match=message):
        Wells.of(heads)


def test_files_keep_their_unread_sites_and_further_columns_through_saving(tmp_path):
    (tmp_path / "sites.csv").write_text(
        "well_id;lon;lat;elevation;Sy;owner\nA;8;47;10;0,15;town\nB;9;47;20;;farm"
    )
    for year in (2020, 2021):
        (tmp_path / f"levels{year}.csv").write_text(f"well_id,date,level\nA,{year}-01-01,2")
    read = phreatic.read_wells(
        tmp_path / "levels*.csv", str(tmp_path / "sites.csv"), measure="depth", unit="m"
    )
    read.save(tmp_path / "wells")
    wells = phreatic.load(tmp_path / "wells")
    assert wells.to_series("a").tolist() == wells.plot().lines[0].get_ydata().tolist() == [8, 8]
    assert wells.unread_sites[["well_id", "lon", "elevation_m"]].to_numpy().tolist() == [["B", 9, 20]]
    assert wells.site_value("sy").fillna(-1).to_dict() == {"A": 0.15, "B": -1}
    with pytest.raises(InputError, match="no column of numbers named owner; its further ones are Sy"):
        wells.site_value("owner")
    with pytest.raises(InputError, match="no file .*level.csv; did you mean"):
        phreatic.read_wells(tmp_path / "level.csv", measure="depth", unit="m")
    plt.close("all")
