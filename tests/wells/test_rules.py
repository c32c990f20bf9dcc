"""The screening within the workflow."""

import pytest
from rain_fed import depths_m, rain_mm, sites_of

from phreatic.files.tables import read_table

CONFIG = """
wells: {sites: sites.csv, levels: levels.csv, measure: %s, unit: m}
weather: {source: file, path: rain.csv}
forecast: {test: [2019-01-01, 2019-12-31]}
"""


@pytest.fixture
def study(tmp_path):
    depths = depths_m(8, 7)
    depths.loc["2016":, "W00"] += 10
    depths.to_csv(tmp_path / "levels.csv")
    sites = sites_of(depths, aquifer=["deep", "shallow"] * 4).drop(columns="elevation")
    sites.to_csv(tmp_path / "sites.csv", index=False)
    rain_mm().rename("precipitation_mm").to_csv(tmp_path / "rain.csv")
    (tmp_path / "config").mkdir()
    return tmp_path


def test_a_forecast_study_gets_mended_trends_by_aquifer_without_waiting_for_them(study, run_workflow):
    (study / "config/config.yaml").write_text(CONFIG % "depth")
    for target in ("forecast", "update_forecast"):
        assert "average_months" not in run_workflow(study, target, "--dry-run").stdout
    run_workflow(study, "wells")
    assert read_table(study / "results/wells/trends.csv")["trend_m_per_year"].abs().max() < 0.1
    assert read_table(study / "results/wells/area_trends.csv")["aquifer"].tolist() == ["deep", "shallow"]


def test_rain_stops_a_study_that_is_upside_down(study, run_workflow):
    (study / "config/config.yaml").write_text(CONFIG % "head")
    done = run_workflow(study, "weather", check=False)
    assert done.returncode
    assert "wells.measure: as they are read now, the levels fall with more rain" in done.stdout
