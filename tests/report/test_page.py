import base64
import re
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phreatic.files.netcdf import SYNTHETIC_NOTICE
from phreatic.report import page_data
from phreatic.report.cautions import cautions
from phreatic.report.findings import findings
from phreatic.report.packing import MISSING, pack
from phreatic.report.page import render_page
from phreatic.report.results import read_results

FILES = {
    "provenance": "provenance.json",
    "storage_grid": "storage.nc",
    "storage_outlines": "region.geojson",
    "storage_series": "storage_series.csv",
    "storage_gap_scores": "gapfill_scores.csv",
    "storage_trends": "trends.nc",
    "storage_trend_table": "trends.csv",
    "reconstruction_grid": "levels.nc",
    "reconstruction_series": "level_series.csv",
    "reconstruction_well_levels": "well_levels.csv",
    "reconstruction_wells": "wells/scores.csv",
    "reconstruction_scores": "scores.csv",
    "reconstruction_paper_scores": "paper/scores.csv",
    "forecast_latest": "forecast/forecast.csv",
    "forecast_weekly": "work/weekly.nc",
    "forecast_scores": "forecast/scores.csv",
    "wells_sites": "wells/sites.csv",
    "wells_quality": "wells/quality.csv",
}


@pytest.fixture
def study(results):
    return read_results({name: results / path for name, path in FILES.items()})


def unpack(packed):
    counts = np.frombuffer(zlib.decompress(base64.b64decode(packed["packed"])), "<i2")
    return np.where(counts == MISSING, np.nan, counts * packed["step"])


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e6, 1e6) | st.just(np.nan)))
def test_packing_loses_under_a_step_whatever_the_range(values):
    packed = pack(values, 0.001)
    np.testing.assert_allclose(unpack(packed), values, atol=0.51 * packed["step"])
    assert packed["step"] <= max(0.001, np.nanmax([0, *np.abs(values)]) / 32_000)


@pytest.mark.parametrize(
    ("slopes", "headline"),
    [
        ((-10, -12, -8), "Fell 0.12 m a year"),
        ((50, 1, 99), "Rose 0.60 m a year"),
        ((-10, -22, 2), "No clear trend"),
    ],
)
def test_the_headline_follows_the_trend_and_its_interval(study, slopes, headline):
    study.storage.trend_table[["trend_mm_per_month", "lower_mm_per_month", "upper_mm_per_month"]] = slopes
    assert findings(study)[0].headline == headline


def test_a_model_without_skill_claims_no_trend(study):
    study.reconstruction.grid.attrs["beats_climatology"] = 0
    level, _, validation, *_ = findings(study)
    assert (level.headline, validation.headline) == ("No trend can be given", "No skill")


def test_negative_skill_is_called_a_higher_error(study):
    study.reconstruction.scores["skill"] = -0.25
    assert findings(study)[2].headline == "25% higher than climatology"
    assert "use it only near wells" in cautions(study)[0]


def test_a_bound_close_to_zero_keeps_a_digit(study):
    study.storage.trend_table[["trend_mm_per_month", "lower_mm_per_month", "upper_mm_per_month"]] = (
        -1.2,
        -2.37,
        -0.02,
    )
    assert "−1.20 mm a month (90% interval −2.37 to −0.02)" in findings(study)[1].text


def test_cautions_name_the_untested_months_and_narrow_intervals(study):
    grid = study.reconstruction.grid
    grid["validated"] = (grid["time"].dt.year > 2013) & (grid["time"] != grid["time"][-1])
    study.reconstruction.scores["coverage"] = 0.5
    text = " ".join(cautions(study))
    assert "Levels for 2012-01 to 2013-12, 2023-10 lie" in text
    assert "Hidden wells: the 90% interval was too narrow, and held only 50%" in text


def test_a_dry_well_is_counted_as_low(study):
    latest = study.forecast.latest.assign(stale=False, usual_low_m=np.nan)
    dry = latest["well_id"] == latest["well_id"].iloc[0]
    study = replace(study, forecast=replace(study.forecast, latest=latest.assign(dry=dry, below_usual=dry)))
    assert "1 of 1 wells heading low" in render_page(study)


def test_wells_heading_low_are_listed_by_their_worst_week(study):
    latest = pd.DataFrame(
        {"well_id": list("AABBCD"), "date": list("121211"), "head_m": [9, 8, 11, 7, 0, 11], "usual_low_m": 10}
    )
    latest = latest.assign(below_usual=latest["head_m"] < 10, stale=latest["well_id"] == "C")
    low = replace(study.forecast, latest=latest).heading_low
    assert low[["well_id", "from_week", "date", "shortfall_m"]].values.tolist() == [
        ["B", "2", "2", 3],
        ["A", "1", "2", 2],
    ]


@pytest.mark.parametrize(
    ("parts", "sections"),
    [
        (["storage"], {"explore", "trends", "models"}),
        (["wells"], {"set-aside"}),
        (["wells", "forecast"], {"forecast", "models", "set-aside"}),
    ],
)
def test_sections_that_a_study_lacks_are_absent(study, parts, sections):
    absent = dict.fromkeys({"storage", "wells", "reconstruction", "forecast"} - set(parts))
    page = render_page(replace(study, **absent))
    optional = ("explore", "trends", "forecast", "models", "set-aside")
    assert {section for section in optional if f'<section id="{section}">' in page} == sections
    assert SYNTHETIC_NOTICE not in page


def test_the_demos_page_says_that_it_is_synthetic(results):
    assert SYNTHETIC_NOTICE in (results / "report.html").read_text("utf-8")


def test_a_large_study_is_thinned_and_says_so(study, monkeypatch):
    monkeypatch.setattr(page_data, "MAX_PIXEL_MONTHS", 5000)
    monkeypatch.setattr(page_data, "MAX_WELLS", 4)
    data = page_data.map_data(study.storage, study.reconstruction)
    pixels, wells = data["pixels"], data["wells"]
    shown = study.storage.trends["gws_trend"].sel(lon=pixels["lon"], lat=pixels["lat"])
    np.testing.assert_allclose(
        unpack(pixels["values"]["gws_trend"]), shown.values.flat[pixels["cells"]], atol=1e-3
    )
    table = study.reconstruction.well_levels.pivot(index="month", columns="well_id", values="anomaly_m")
    expected = table.reindex(data["months"])[wells["names"]]
    np.testing.assert_allclose(unpack(wells["values"]["level"]), expected.values.ravel(), atol=1e-3)
    page = render_page(study)
    assert re.search(r"one pixel in \d", page)
    assert "4 of the 16 wells" in page
