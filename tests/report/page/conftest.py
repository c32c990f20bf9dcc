import shutil

import pytest
from playwright.sync_api import sync_playwright

from phreatic.report.page.document import render_page
from phreatic.report.page.results import read_results

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFF = "gpu quic background-networking component-update sync"
FILES = {
    "provenance": "provenance.json",
    "outlines": "region.geojson",
    "trends": "trends.csv",
    "storage_grid": "storage.nc",
    "storage_series": "storage_series.csv",
    "storage_gap_scores": "gapfill_scores.csv",
    "storage_trends": "trends.nc",
    "wells_readings": "work/screened.parquet",
    "wells_unread_sites": "work/unread_sites.parquet",
    **{f"wells_{name}": f"wells/{name}.csv" for name in ("sites", "quality", "trends")},
    "reconstruction_grid": "levels.nc",
    "reconstruction_changes": "changes.nc",
    "reconstruction_series": "level_series.csv",
    "reconstruction_well_levels": "well_levels.csv",
    "reconstruction_wells": "wells/scores.csv",
    "reconstruction_scores": "scores.csv",
    "reconstruction_paper_scores": "paper/scores.csv",
    "forecast_latest": "forecast/forecast.csv",
    "forecast_weekly": "work/weekly.nc",
    **{f"forecast_{name}": f"forecast/{name}.csv" for name in ("scores", "well_scores")},
    **{f"simulation_{name}": f"simulate/{name}.nc" for name in ("heads", "sgi")},
    **{
        f"simulation_{name}": f"simulate/{name}.csv"
        for name in ("scores", "attribution", "status", "outlook", "outlook_scores", "scenarios")
    },
    **{f"water_table_{name}": f"water_table/{name}.nc" for name in ("maps", "changes")},
    **{f"water_table_{x}": f"water_table/{x}.csv" for x in ("sites", "storage", "storage_changes", "scores")},
}


@pytest.fixture
def study(results):
    """What the page is made from, for a test to change."""
    return read_results({name: results / path for name, path in FILES.items()})


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{flag}" for flag in OFF.split())]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def visit(chromium, results, tmp_path):
    """Opens the study's page, or that of a changed `study`, with no network. Any error fails the test."""
    faults, contexts = [], []

    def visit(view="", study=None, **device):
        path = results / "report.html"
        if study:
            (path := tmp_path / "changed.html").write_text(render_page(study), "utf-8")
        contexts.append(chromium.new_context(offline=True, **device))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        page.goto(f"{path.as_uri()}#{view}")
        page.wait_for_selector("body[data-ready]")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
