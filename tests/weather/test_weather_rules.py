"""A study of wells and weather alone, through `phreatic check` and the `weather` target."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from cf_check import cf_complaints
from compliance_checker.base import BaseCheck
from product_files import by_month, cells, write_raster

from phreatic import Weather
from phreatic.cli import main

CONFIG = """
wells: {sites: wells.csv, levels: levels.csv, measure: head, unit: m}
weather: {path: [rain.nc, pumping.csv], predictors: pumping}
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(CONFIG)
    (tmp_path / "wells.csv").write_text(
        "well_id,lon,lat\nA,8.1,47.1\nB,8.2,47.2\nC,8.3,47.3\nunread,8.9,47.9"
    )
    (tmp_path / "levels.csv").write_text(",A,B,C\n2020-03-01,1,2,3\n2020-04-01,2,3,4")
    (tmp_path / "pumping.csv").write_text("well_id,year,pumping\nC,2019,5\nC,2020,6")
    return tmp_path


def write_rain(study, unit):
    fields = {"precip": (by_month([2] * 731), {"units": unit})}
    axes = np.arange(731), cells(47, 48, 0.5), cells(8, 9, 0.5)
    write_raster(study / "rain.nc", *axes, fields, {"units": "days since 2019-01-01"})


def test_check_reads_rasters_and_gives_yearly_rain(study, capsys):
    write_rain(study, "mm")
    assert main(["check", str(study)]) == 0
    said = capsys.readouterr().out
    assert "2 stations for 3 wells" in said
    assert "precipitation_mm: 730 mm a year, daily, 2019-01-01 to 2020-12-31" in said
    write_rain(study, "furlongs")
    assert main(["check", str(study)]) == 1
    assert "PROBLEM: rain.nc has the unit 'furlongs'" in capsys.readouterr().out


def test_the_weather_target_writes_every_day_given(study, run_workflow):
    write_rain(study, "mm")
    run_workflow(study, "weather")
    with xr.open_dataset(path := study / "results/weather.nc") as file:
        assert dict(zip(file["well_id"].values, file["well_station"].values, strict=True)) == {
            "A": 0,
            "B": 0,
            "C": 1,
        }
        assert file["precipitation_mm"].values.tolist() == [[2, 2]] * 731
    assert Weather.read(path).to_frame("C")["pumping"].tolist() == [5] * 365 + [6] * 366
    assert pd.read_parquet(study / "results/work/unread_sites.parquet")["well_id"].tolist() == ["unread"]
    assert not cf_complaints(path, BaseCheck.HIGH)
