"""The page in a headless browser with no network, used as a reader would, compared with the result files."""

import io
import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlencode

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from axe_playwright_python.sync_playwright import Axe
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette
from PIL import Image
from playwright.sync_api import expect

from phreatic.files.netcdf import SYNTHETIC_NOTICE
from phreatic.files.tables import read_table

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
CELL = {"lon": 66.375, "lat": 38.125}
MILLIMETRE = 1.01e-3


def text(page, selector):
    page.wait_for_selector("body[data-ready]")
    return page.inner_text(selector).replace("\u00a0", " ").replace("−", "-")


def saved(page, selector):
    page.wait_for_selector("body[data-ready]")
    with page.expect_download() as download:
        page.click(selector)
    return download.value


def saved_table(page, selector):
    return pd.read_csv(saved(page, selector).path(), dtype={"well_id": str, "well": str})


def saved_series(page, chart):
    return dict(list(saved_table(page, f"#{chart} >> text=CSV").groupby("series")))


def on_screen(page, lon, lat):
    """Where a place lies, judged from the box of the drawn outline and that of the region."""
    page.locator("#map").scroll_into_view_if_needed()
    west, south, east, north = page.evaluate("JSON.parse(data.textContent).geography.bounds")
    box = page.locator("#outline").evaluate("path => path.getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] * (lon - west) / (east - west), box["y"] + box["height"] * (
        north - lat
    ) / (north - south)


def test_each_grid_layer_holds_its_file(visit, study):
    table = study.water_table
    maps = table.maps.assign(
        {
            f"depth{end}": 500 - table.maps[f"head{other}"]
            for end, other in [("", ""), ("_lower", "_upper"), ("_upper", "_lower")]
        }
    )
    levels, trends, storage = study.reconstruction.grid, study.storage.trends, study.storage.grid
    heads, pair = table.maps["head"], table.changes.isel(period=0)
    layers = {
        "level&month=2012-03": ("value_m", levels["level_anomaly"].sel(time="2012-03-01"), MILLIMETRE),
        "level&month=2020-01": ("upper_m", levels["level_anomaly_upper"].sel(time="2020-01-01"), MILLIMETRE),
        "level_trend": ("lower_m_per_year", trends["level_trend_lower"] * 12 / 1000, 1e-5),
        "level_change": ("lower_m", study.reconstruction.changes["lower_m"][0], MILLIMETRE),
        "skill": ("value", levels["skill"], MILLIMETRE),
        "gws_trend": ("value_mm_per_year", trends["gws_trend"] * 12, 0.001),
        "tws": ("value_mm", storage["tws"][-1], 0.1),
        "depth&month=2021-10": ("value_m", 500 - heads[1], 0.01),
        "head_change": ("upper_m", pair["change_upper"], MILLIMETRE),
        "head_change&from=2021-10": ("value_m", heads[2] - heads[1], 0.011),
        "tws&units=us": ("value_in", storage["tws"][-1] / 25.4, 0.01),
    }
    page = visit(study=replace(study, water_table=replace(table, maps=maps)))
    for view, (column, field, step) in layers.items():
        page.evaluate(
            "view => new Promise(done => { onhashchange = done; location.hash = view; })", f"layer={view}"
        )
        page.wait_for_timeout(120)  # Chromium drops all but ten downloads a second
        rows = saved_table(page, "#map-csv")
        expected = field.sel(lon=rows["lon"].to_xarray(), lat=rows["lat"].to_xarray(), method="nearest")
        np.testing.assert_allclose(rows[column], expected, atol=step, err_msg=view)
        assert rows[column].count() == field.count()


def test_a_cell_is_drawn_in_its_legends_colour_and_a_clipped_bar_says_so(visit, study):
    field = study.storage.trends["gws_trend"].load()
    field.loc[CELL] = 1000
    page = visit("layer=gws_trend&wells=off", study)
    x, y = on_screen(page, CELL["lon"] + 0.05, CELL["lat"] + 0.05)
    pixel = Image.open(io.BytesIO(page.screenshot())).convert("RGB").getpixel((round(x), round(y)))
    assert "#{:02x}{:02x}{:02x}".format(*pixel) == page.locator("#colour-bar path").last.get_attribute("fill")
    assert re.search(
        r"end colours hold everything beyond them: .* to \+12,000.0 mm a year", text(page, "#map-note")
    )


def test_the_readout_gives_the_layer_shown(visit, study):
    page = visit("wells=off")
    page.mouse.click(*on_screen(page, **CELL))
    assert text(page, "#place-name") == "Cell at 38.125°N, 66.375°E"
    for layer, name in (("tws", "Total water storage"), ("gws", "Groundwater storage")):
        page.select_option("#layer", layer)
        series = study.storage.grid[layer].sel(CELL)
        assert f"{name}: {float(series[-1]):+.1f} mm" in text(page, "#map-readout")
    (rows,) = saved_series(page, "cell").values()
    np.testing.assert_allclose(rows["anomaly_mm"], series, atol=0.051)
    assert (rows["note"] == "Filled by estimate").tolist() == study.storage.grid["filled"].sel(
        CELL
    ).values.tolist()


def test_the_map_shows_a_place(visit):
    page = visit()
    assert text(page, "h1") == "Tom & Jerry's <basin>" and "25 October 2023" in text(page, "header")
    assert "Kerki" in page.locator("#map .town").all_text_contents()
    assert all(page.get_attribute(line, "d") for line in ("#rivers", "#borders", "#coasts"))
    km_per_pixel = 111.2 / (on_screen(page, 66, 37.5)[1] - on_screen(page, 66, 38.5)[1])
    bar = page.locator("#scale-bar path").evaluate("path => path.getBBox().width")
    assert page.text_content("#scale-bar") == f"{round(bar * km_per_pixel, -1):.0f} km"


def test_search_finds_wells_towns_and_coordinates(visit, odd_names):
    page = visit()
    found = {name: f"Well {name}" for name in odd_names[:4]} | {
        "w16": "Well W16",
        "kerki": "Cell at 37.875°N, 65.125°E",
    }
    found |= dict.fromkeys(["38.1, 66.4", "66.4 38.1", "66.4°E, 38.1°N"], "Cell at 38.125°N, 66.375°E")
    for sought, name in found.items():
        page.fill("#sought", sought)
        page.press("#sought", "Enter")
        assert text(page, "#place-name") == name
    page.fill("#sought", "-38.1, 66.4")
    assert "outside the map" in text(page, "#matches")


def test_one_view_holds_all_of_a_wells_series(visit, study):
    well = "<script>"
    site = study.wells.sites.set_index("well_id").loc[well]
    page = visit("as=head&hide=")
    page.mouse.click(*on_screen(page, site["lon"], site["lat"]))
    assert text(page, "#place-name") == f"Well {well}"
    shown = saved_series(page, "record") | saved_series(page, "ahead")
    own = lambda table: table[table["well_id"] == well]  # noqa: E731
    heads = study.simulation.heads.swap_dims(well="well_id").sel(well_id=well)
    levels, forecast, outlook = map(
        own, (study.reconstruction.well_levels, study.forecast.latest, study.simulation.outlook)
    )
    expected = {
        "Readings": [own(study.wells.readings)["level_m"]],
        "Reconstruction": [
            levels["head_m"] - levels["anomaly_m"] + levels[f"{x}_m"] for x in ("anomaly", "lower", "upper")
        ],
        "Simulation": [heads[name] for name in ("head", "head_lower", "head_upper")],
        "Filled record": [heads["filled"]],
        "Forecast": [forecast[name] for name in ("head_m", "lower_m", "upper_m")],
        "Outlook": [outlook[name] for name in ("q50_m", "q05_m", "q95_m")],
    }
    for name, columns in expected.items():
        for column, values in zip(["head_m", "lower_m", "upper_m"], columns, strict=False):
            np.testing.assert_allclose(shown[name][column], values, atol=MILLIMETRE, err_msg=name)
    assert shown["Forecast"]["date"].tolist() == forecast["date"].tolist()

    page.click("text='Depth' >> nth=0")
    page.click("text='Feet'")
    depths = saved_series(page, "ahead")["Forecast"]
    for column, head in (("depth_ft", "head_m"), ("lower_ft", "upper_m")):
        np.testing.assert_allclose(depths[column], (site["elevation_m"] - forecast[head]) / 0.3048, atol=0.01)
    assert "acre-feet" in text(page, "#happening") and not re.search(r"\d (m|mm|km)\b", text(page, "main"))


def test_a_well_shows_its_own_scores_and_every_weeks_interval(visit, study):
    scores = study.forecast.well_scores
    scores.loc[(scores["well_id"] == "W09") & (scores["horizon"] == 3), ["coverage", "skill"]] = 0.55, 0.5
    page = visit("well=W09&as=head", study)
    assert re.search(r"Forecast, week 3\s+Poor\s+[\d.]+ m\s+0.50\s+55%", text(page, "#well-scores"))
    page.click("text=The values ahead")
    for row in study.forecast.latest.query("well_id == 'W09'").itertuples():
        line = re.search(
            rf"{pd.Timestamp(row.date):%-d %b %Y}\s+(\S+)\s+(\S+) to (\S+)", text(page, "#ahead-values")
        )
        np.testing.assert_allclose(
            np.array(line.groups(), float), [row.head_m, row.lower_m, row.upper_m], atol=0.006
        )


def test_the_table_sorts_and_selects_wells(visit, study):
    page, trends = visit(), study.wells.trends.sort_values("trend_m_per_year")
    page.click("#sort-trend")
    assert text(page, "#well-table td >> nth=0") == trends["well_id"].iloc[0]
    page.click("#sort-trend")
    page.click("#page-next")
    assert text(page, "#well-table td >> nth=0") == trends["well_id"].iloc[0]
    page.click("#well-table td button")
    assert text(page, "#place-name") == f"Well {trends['well_id'].iloc[0]}"
    expect(page.locator("#place-name")).to_be_in_viewport()


def test_wells_that_cannot_be_judged_look_different(visit, study):
    latest = study.forecast.latest
    latest["usual_low_m"] = latest["head_m"] + latest["well_id"].map(
        {"W06": 0.001, "W07": 0.5, "W08": 0.5, "W09": -1}
    )
    latest["stale"] = latest["well_id"] == "W08"
    page = visit("layer=forecast", study)
    classes = saved_table(page, "#map-csv").set_index("well_id")["note"]
    assert classes["W06":"W10"].tolist() == ["Not low", "Heading low", "Not judged", "Not low", "Not judged"]
    marks = {
        x.get_attribute("fill"): x.get_attribute("d").count("M") for x in page.locator("#map .wells").all()
    }
    assert marks.pop("none") == 13 and sorted(marks.values())[-2:] == [1, 2]
    assert page.locator(".low-wells:visible td:first-child").all_inner_texts() == ["W07"]


def test_months_in_which_no_well_is_read_are_drawn_as_untested(visit, study):
    grid, levels = study.reconstruction.grid, study.reconstruction.well_levels
    grid["season_read"], levels["season_read"] = (
        grid["time"].dt.month != 7,
        ~levels["month"].str.endswith("-07"),
    )
    page = visit("layer=level&month=2020-07&well=W09", study)
    assert (
        "untested month" in text(page, "#map-readout")
        and page.locator("#ground [fill='url(#hatch)']").count()
    )
    rows = saved_series(page, "record")["Reconstruction"].set_index("date")["note"]["2020-06":"2020-08"]
    assert rows.fillna("").tolist() == ["", "Untested month", ""] and "Untested month" in page.text_content(
        "#record svg"
    )
    page.press("#month", "ArrowRight")
    assert (
        "untested" not in text(page, "#map-readout")
        and not page.locator("#ground [fill='url(#hatch)']").count()
    )


def test_names_stay_text_on_the_page_and_in_downloads(visit, odd_names):
    page = visit(urlencode({"well": "=1+1"}))
    assert page.locator("script").count() == 2 and page.locator("b").count() == 0
    assert set(odd_names[:3]) <= set(page.locator("#area option").all_text_contents())
    for button in ("#record >> text=CSV", "text=CSV of all wells"):
        path = saved(page, button).path()
        assert not re.search(r'(^|,)"?=', Path(path).read_text("utf-8-sig"), re.MULTILINE)
    assert set(odd_names) <= set(read_table(path)["well"]) and set(pd.read_csv(path)["data"]) == {"synthetic"}


def test_a_picture_says_what_it_shows(visit):
    page = visit("layer=level&month=2020-07&well=W09")
    page.evaluate(
        "() => { const decode = Image.prototype.decode; "
        "Image.prototype.decode = function () { window.drawn = this.src; return decode.call(this); }; }"
    )
    for button, words in (
        ("#map-picture", "Level by month, July 2020"),
        ("#record >> text=Picture", "The record"),
    ):
        picture = Image.open(saved(page, button).path())
        lines = " ".join(re.findall(r">([^<]+)</text>", unquote(page.evaluate("drawn"))))
        assert all(part in lines for part in (SYNTHETIC_NOTICE, "Tom &amp; Jerry", "Well W09", words))
        assert picture.width > 1200 and (np.asarray(picture.convert("L"))[:150] < 128).any()


def test_a_link_reopens_the_same_view(visit):
    page = visit()
    page.select_option("#layer", "level")
    text(page, "#map-title")
    page.press("#month", "Home")
    page.click("#well-table td button >> nth=2")
    for control in ("#zoom-in", "text='Feet'", "text='Head'", "#sort-level", "nav >> text=How sure"):
        text(page, "#map-title")
        page.click(control)
    again = visit(page.url.split("#")[1])
    page.mouse.move(0, 0)
    assert "January 2012" in text(again, "#map-title") and text(again, "main") == text(page, "main")
    assert again.inner_html("#map") == page.inner_html("#map")
    assert "Whole region" in text(
        visit("well=gone&layer=x&view=1,2&at=a&month=0&as=valueOf&page=-4"), "#place-name"
    )


def test_the_keyboard_reaches_every_value(visit, study):
    page = visit("layer=gws&at=38.125,66.375")
    page.focus("#map-picture")
    for key in ("Tab", "ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    series = study.storage.grid["gws"].sel(lon=66.625, lat=38.375)
    assert text(page, "#place-name") == "Cell at 38.375°N, 66.625°E"
    while page.evaluate("document.activeElement.id") != "cell-plot":
        page.keyboard.press("Tab")
    for key in ("Home", "ArrowRight"):
        page.keyboard.press(key)
    month = series.indexes["time"][1]
    assert text(page, "#cell-readout").startswith(f"{month:%B %Y}. Groundwater {float(series[1]):+.1f} mm")
    page.press("#sort-level", "Enter")
    assert text(page, ":focus") == "Depth (m)"


def test_on_a_phone_a_swipe_scrolls_and_a_tap_selects(visit, study):
    page, site = visit(**PHONE), study.wells.sites.set_index("well_id").loc["W09"]
    page.touchscreen.tap(*on_screen(page, site["lon"], site["lat"]))
    assert text(page, "#place-name") == "Well W09"
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    (x, y), before, finger = (
        on_screen(page, **CELL),
        page.evaluate("scrollY"),
        page.context.new_cdp_session(page),
    )
    for step in range(10):
        touch = {"type": "touchMove" if step else "touchStart", "touchPoints": [{"x": x, "y": y - 12 * step}]}
        finger.send("Input.dispatchTouchEvent", touch)
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert page.evaluate("scrollY") > before + 50 and page.url.endswith("#well=W09")


def test_on_a_phone_a_table_shows_that_it_has_more_columns(visit):
    table = visit(**PHONE).locator(".scroll:has(#well-table)")

    def is_shaded():
        picture = Image.open(io.BytesIO(table.screenshot())).convert("L")
        return np.median(np.asarray(picture)[:, -3]) < 230

    assert is_shaded()
    table.evaluate("table => table.scrollLeft = table.scrollWidth")
    assert not is_shaded()


def test_a_map_says_what_it_hides_and_where_it_tested_poorly(visit, study):
    assert "hide each other" not in text(visit("layer=well_trend"), "#map-note")
    study.wells.sites.loc[:1, ["lon", "lat"]] = CELL["lon"], CELL["lat"]
    study.water_table.scores["coverage"] = 0.1
    assert "hide each other" in text(visit("layer=well_trend", study), "#map-note")
    assert "tested poorly" in text(visit("layer=head", study), "#map-note")
    assert "tested poorly" not in text(visit("layer=gws", study), "#map-note")


def test_on_paper_every_row_and_column_is_there_and_the_map_is_whole(visit, study):
    page = visit()
    sheets = list(pypdfium2.PdfDocument(page.pdf(format="A4")))
    # Text that lies beyond the paper's edge is left out.
    texts = [" ".join(sheet.get_textpage().get_text_bounded().split()) for sheet in sheets]
    printed = " ".join(texts)
    for well in range(6, 17):
        assert re.search(
            rf"W{well:02d} .{{0,60}} 2023 [\d.]+ .{{0,40}}normal .{{0,20}}low \w+( be)? low", printed
        )
    assert SYNTHETIC_NOTICE in texts[0] and printed.count("Total water storage Apr 2002") == 4
    assert all(
        words in printed for words in ("Inside 90% interval", "Week 3", "Bloomfield and Marchant 2013")
    )
    assert any(
        all(part in sheet for part in ("Trend of the level from", "Kerki", "50 km", "Fell"))
        for sheet in texts
    )
    assert page.locator("#well-table tbody tr").count() == 15


def test_a_long_printed_table_has_its_headings_on_each_page(visit, study):
    sites = study.wells.sites
    more = pd.concat(sites.assign(well_id=f"copy{n}-" + sites.index.astype(str)) for n in range(8))
    page = visit(study=replace(study, wells=replace(study.wells, sites=pd.concat([sites, more]))))
    texts = [
        sheet.get_textpage().get_text_bounded() for sheet in pypdfium2.PdfDocument(page.pdf(format="A4"))
    ]
    tables = [sheet for sheet in texts if "Never" in sheet]
    assert len(tables) > 1 and all("Lastread" in "".join(sheet.split()) for sheet in tables)


def test_a_well_says_that_its_status_is_simulated_and_keeps_its_chance_in_its_class(visit, study):
    study.simulation.status["last_reading"] = "2015-01-01"
    study.simulation.outlook["chance_below_usual"] = 0.197
    facts = text(visit("well=W09", study), "#place .facts")
    assert "(simulated), against" in facts and re.search("Unlikely low .* just under 20%", facts)


@pytest.mark.parametrize(
    ("view", "device"), [("well=W09&layer=level_change&values=open", {}), ("layer=drought", PHONE)]
)
def test_an_accessibility_checker_finds_nothing_serious(visit, view, device):
    page = visit(view, **device)
    page.click("#models summary")
    found = Axe().run(page).response["violations"]
    assert [(x["id"], x["nodes"][0]["html"]) for x in found if x["impact"] != "minor"] == []


@pytest.mark.parametrize(
    "parts", ["storage", "wells", "wells forecast", "wells simulation", "wells water_table"]
)
def test_a_study_with_some_of_the_jobs_shows_every_layer_that_it_has(visit, study, parts):
    jobs = {"storage", "wells", "reconstruction", "forecast", "simulation", "water_table"}
    kept = ["tws", "gws"] if parts == "storage" else ["measured_level"]
    study = replace(
        study, **dict.fromkeys(jobs - set(parts.split())), trends=study.trends.query("quantity in @kept")
    )
    page = visit(study=study if parts == "storage" else replace(study, outlines=None))
    for layer in page.locator("#layer option").all_text_contents():
        page.select_option("#layer", label=layer)
        assert text(page, "#map-title").startswith(layer)
    words = text(page, "body")
    assert ("What comes next?" in words) == ("forecast" in parts or "simulation" in parts)
    assert ("my well" in words) == ("wells" in parts) and ("GRACE" in words) == (kept == ["tws", "gws"])
    assert not re.search(r"SYNTHETIC|NaN|\bnan\b|undefined|-0(\.0+)?(?![.\d])|\b1 (well|cell|month)s", words)
    assert page.locator("#place figure").count()


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not on PATH")
def test_firefox_shows_the_same(visit, results, tmp_path):
    view = "layer=level&month=2020-07&well=W09"
    chromium = visit(view)
    offline = {"network.dns.disabled": True}
    firefox = Marionette(
        bin=FIREFOX, headless=True, port=0, prefs=offline, gecko_log=str(tmp_path / "firefox.log")
    )
    try:
        firefox.start_session()
        firefox.navigate(f"{(results / 'report.html').as_uri()}#{view}")
        Wait(firefox, 20).until(lambda _: firefox.find_elements(By.CSS_SELECTOR, "body[data-ready]"))
        for part in ("map-readout", "record-readout", "ahead-values", "well-table"):
            assert firefox.find_element(By.ID, part).get_property("textContent") == chromium.text_content(
                f"#{part}"
            )
        firefox.find_element(By.ID, "sought").send_keys("W12\ue007")
        Wait(firefox, 20).until(lambda _: firefox.find_element(By.ID, "place-name").text == "Well W12")
    finally:
        firefox.cleanup()
