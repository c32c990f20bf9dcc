"""The page in headless Chromium with no network, compared with the result files."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from phreatic.files.netcdf import read_netcdf
from phreatic.files.tables import read_table

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = "gpu quic background-networking component-update sync"
MILLIMETRE = 1e-3

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def opened(results):
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{flag}" for flag in FLAGS.split())]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page, faults = browser.new_context(offline=True).new_page(), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        page.goto((results / "report.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        yield page, faults


@pytest.fixture
def page(opened):
    page, faults = opened
    yield page
    assert faults == []


def drawn(page, chart, trace, axis="y"):
    script = "([chart, name, axis]) => document.getElementById(chart).data.find(t => t.name === name)[axis]"
    return np.array(page.evaluate(script, [chart, trace, axis]), float)


def finite(values):
    return np.asarray(values)[np.isfinite(values)]


def click(page, chart, lon, lat):
    """Click a place on a map, and return the label that hovering there showed."""
    page.mouse.move(0, 0)
    expect(page.locator(".hovertext")).to_have_count(0)
    page.locator(f"#{chart}").scroll_into_view_if_needed()
    box = page.locator(f"#{chart} .nsewdrag").bounding_box()
    (west, east), (south, north) = page.locator(f"#{chart}").evaluate(
        "c => [c.layout.xaxis.range, c.layout.yaxis.range]"
    )
    x = box["x"] + box["width"] * (lon - west) / (east - west)
    y = box["y"] + box["height"] * (north - lat) / (north - south)
    page.mouse.move(x, y)
    label = page.locator(f"#{chart} .hovertext").text_content()
    page.mouse.click(x, y)
    return label


def test_the_slider_shows_that_months_levels(page, results):
    page.select_option("#layer", "level")
    page.locator("#month").press("Home")
    for _ in range(2):
        page.locator("#month").press("ArrowRight")
    expect(page.locator("#month-name")).to_have_text("2012-03")
    levels = read_netcdf(results / "levels.nc")["level_anomaly"].sel(time="2012-03-01")
    np.testing.assert_allclose(drawn(page, "map", "Layer", "z"), levels, atol=MILLIMETRE)


def test_each_layer_shows_its_file(page, results):
    levels, storage, trends = (
        read_netcdf(results / f"{name}.nc") for name in ("levels", "storage", "trends")
    )
    layers = {
        "uncertainty": ((levels["level_anomaly_upper"] - levels["level_anomaly"])[-1], MILLIMETRE),
        "skill": (levels["skill"], 1e-3),
        "level_trend": (trends["level_trend"], 1e-3),
        "gws": (storage["gws"][-1], 0.1),
    }
    for layer, (expected, step) in layers.items():
        page.select_option("#layer", layer)
        if page.locator("#month").is_enabled():
            page.locator("#month").press("End")
        np.testing.assert_allclose(drawn(page, "map", "Layer", "z"), expected, atol=step, err_msg=layer)


def test_clicking_a_pixel_shows_its_hydrograph(page, results):
    place = {"lon": 66.375, "lat": 38.125}
    page.uncheck("#show-wells")
    click(page, "map", **place)
    expect(page.locator("#place option:checked")).to_have_text("Pixel at 66.375°E, 38.125°N")
    levels, storage = (read_netcdf(results / name).sel(place) for name in ("levels.nc", "storage.nc"))
    interval = np.concatenate([levels["level_anomaly_lower"], levels["level_anomaly_upper"][::-1]])
    np.testing.assert_allclose(finite(drawn(page, "hydrograph", "90% interval")), interval, atol=MILLIMETRE)
    np.testing.assert_allclose(drawn(page, "hydrograph", "Groundwater storage"), storage["gws"], atol=0.1)
    stripes = page.locator("#hydrograph").evaluate("c => c.layout.shapes.map(s => s.x0 + ' ' + s.x1)")
    assert "2017-07-01 2018-05-28" in stripes


def test_clicking_a_well_shows_its_readings(page, results):
    site = read_table(results / "wells" / "sites.csv").set_index("well_id").loc["<script>"]
    page.check("#show-wells")
    click(page, "map", site["lon"], site["lat"])
    expect(page.locator("#place option:checked")).to_have_text("Well <script>")
    rows = read_table(results / "well_levels.csv").query("well_id == '<script>'")
    for trace, expected in (
        ("Readings", rows["observed_m"]),
        ("Estimate", rows["anomaly_m"][rows["validated"]]),
    ):
        np.testing.assert_allclose(
            finite(drawn(page, "hydrograph", trace)), finite(expected), atol=MILLIMETRE
        )


def test_clicking_a_well_shows_its_forecast(page, results, odd_names):
    name = odd_names[-1]
    site = read_table(results / "wells" / "sites.csv").set_index("well_id").loc[name]
    click(page, "forecast-map", site["lon"], site["lat"])
    expect(page.locator("#forecast-well option:checked")).to_have_text(name)
    rows = read_table(results / "forecast" / "forecast.csv").query("well_id == @name")
    np.testing.assert_allclose(drawn(page, "fan", "Forecast"), rows["head_m"], atol=MILLIMETRE)
    expect(page.locator("#forecast-readout")).to_contain_text(f"Week of {rows['date'].iloc[-1]}")
    heads = read_netcdf(results / "work" / "weekly.nc")["head_m"].sel(well=name)[-104:]
    np.testing.assert_allclose(drawn(page, "fan", "Observed"), heads, atol=MILLIMETRE)


def test_names_stay_text(page, results, odd_names):
    assert set(odd_names) <= set(page.locator("#forecast-well option").all_text_contents())
    assert set(odd_names[:3]) <= set(page.locator("#trends td").all_text_contents())
    site = read_table(results / "wells" / "sites.csv").set_index("well_id").loc[odd_names[-1]]
    page.check("#show-wells")
    assert click(page, "map", site["lon"], site["lat"]) == odd_names[-1]
    assert page.locator("script").count() == 3
    assert page.locator("b").count() == 0
