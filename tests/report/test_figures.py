import re
import warnings
from io import BytesIO
from itertools import combinations
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.dates import num2date
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from PIL import Image
from pypdfium2 import PdfDocument

from phreatic.config.study import parse_study
from phreatic.errors import InputError
from phreatic.files.netcdf import SYNTHETIC_NOTICE
from phreatic.report import explanation_figures, forecast_figures, level_figures, paper_figures, style
from phreatic.report.hydrographs import forecast_hydrographs, level_hydrographs
from phreatic.report.lettering import number
from phreatic.report.maps import Maps
from phreatic.report.outlines import Outlines
from phreatic.report.plate import Plate
from phreatic.report.saving import save_figure
from phreatic.report.storage_figures import storage_series
from phreatic.report.trend_figures import trend_maps

ROOT = Path(__file__).parents[2]
LONG = "Cuenca del Río Aconcagua, sector acuífero de aprovechamiento común Quillota"
ZONES = ["_north", f"{LONG} 1", f"{LONG} 2", "Долина", "W" * 40, *(f"Zone {n:02}" for n in range(12))]
MONTHS = pd.date_range("2018", periods=36, freq="MS")


@pytest.fixture(autouse=True)
def journal_style():
    with matplotlib.rc_context():
        style.use_style()
        yield


def legible(plate, study=LONG):
    """Its text as one line, once matplotlib's own measure finds none of it cut off or covered."""
    plate.lay_out(study)
    boxes, draw = [], Text.draw

    def measure(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            boxes.append((text.get_text(), text.get_window_extent(renderer).padded(-0.3)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", measure)
        plate.savefig(BytesIO(), format="pdf")
    page = Bbox([[0, 0], 72 * plate.get_size_inches()])
    assert not [text for text, box in boxes if page.count_contains(box.corners()) < 4]
    assert not [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]
    return " ".join(" ".join(text for text, _ in boxes).split())


def box(west, south, east, north, centres=None):
    ring = np.array([[west, south], [east, south], [east, north], [west, north], [west, south]], float)
    return Outlines(ring, np.empty((0, 2)), centres or {})


def trend_plate(level, outlines, coords):
    field = xr.DataArray(np.array(level, float), coords)
    trends = xr.Dataset(
        {
            "level_trend": field,
            "gws_trend": field,
            "level_significant": field == 2,
            "gws_significant": field > 999,
        }
    )
    table = pd.DataFrame(
        {"area": "region", "quantity": ["level", "gws"], "first_month": "a", "last_month": "b"}
    )
    return trend_maps(
        trends,
        table.assign(trend_mm_per_month=-25, lower_mm_per_month=-50, upper_mm_per_month=-0.0),
        outlines,
    )


def levels_file(tested=True, skilful=1):
    flags = {"validated": ("time", np.ones(36)), "season_read": ("time", np.broadcast_to(tested, 36))}
    periods = {"training": "2019-01/2020-12", "reference": "2019-01/2020-12"}
    return xr.Dataset(flags, {"time": MONTHS}, periods | {"beats_climatology": skilful})


def area_series(areas):
    rows = pd.MultiIndex.from_product([areas, MONTHS.strftime("%Y-%m")], names=["area", "month"])
    table = pd.DataFrame({"anomaly_m": np.sin(np.arange(len(rows)))}, rows).reset_index()
    return table.assign(lower_m=-2.0, upper_m=3.0, wells_m=0.5, estimate_at_wells_m=0.4)


def test_trend_maps_are_in_metres_a_year_at_true_aspect_across_the_date_line():
    coords = {"lat": [59.5, 60.5], "lon": [179.5, 180.5, 181.5]}
    plate = trend_plate([[1, 2, 3], [4, 500, np.nan]], box(179, 59, 182, 61), coords)
    text = legible(plate)
    assert "Mean: −0.30 m a year (−0.60 to 0)" in text and "Mean: −300 mm a year (−600 to 0)" in text
    assert "Level trend (m a year); red is a fall Clipped: values span 0.012 to 6.0" in text
    assert "179°E" in text and "180°" in text and "179°W" in text
    level, _, bar, _ = plate.axes
    assert bar.get_xlim() == pytest.approx([-5.5, 5.5], rel=0.02)
    assert list(level.images[0].get_extent()) == [179, 182, 59, 61]
    east, north = np.diff(level.transData.transform([[179, 59], [180, 60]]), axis=0)[0]
    assert north / east == pytest.approx(2)
    assert np.unique(level.lines[-1].get_xydata() // 1, axis=0).tolist() == [[180, 59]]


def test_a_pixel_without_a_trend_does_not_look_like_a_trend_of_zero(tmp_path):
    plate = trend_plate([[0, np.nan], [1, -1]], box(0, 0, 2, 2), {"lat": [0.5, 1.5], "lon": [0.5, 1.5]})
    save_figure(plate, tmp_path / "map.png", tmp_path / "map.pdf")
    image = Image.open(tmp_path / "map.png")
    places = plate.transFigure.inverted().transform(
        plate.axes[0].transData.transform([[0.5, 0.5], [1.5, 0.5]])
    )
    zero, blank = (
        np.asarray(image.crop((x - 30, y - 30, x + 30, y + 30)).convert("L"))
        for x, y in (places * [1, -1] + [0, 1]) * image.size
    )
    assert zero.min() == zero.max() > 240
    assert blank.max() < 225 and blank.min() < 170
    assert "Clipped" not in PdfDocument(tmp_path / "map.pdf")[0].get_textpage().get_text_range()
    assert round(image.info["dpi"][0]) == 300 == round(image.width / 7.2)


@pytest.mark.parametrize("size", [(0.003, 0.002), (25, 0.3), (0.3, 25), (40, 30)])
def test_maps_of_any_shape_stay_legible_and_name_every_zone(size):
    west, south, (wide, high) = -113.7004, 37.7004, size
    steps = np.linspace(0.05, 0.95, len(ZONES))
    centres = {
        zone: (west + step * wide, south + step * high) for zone, step in zip(ZONES, steps, strict=True)
    }
    outlines = box(west, south, west + wide, south + high, centres)
    coords = {"lat": np.arange(37.5, south + high + 1), "lon": np.arange(-114.5, west + wide + 1)}
    field = xr.DataArray(np.full((len(coords["lat"]), len(coords["lon"])), 2.0), coords)
    sites = pd.DataFrame({"lon": [west], "lat": [south]})
    text = legible(level_figures.study_area(xr.Dataset({"well_distance_km": field}), sites, outlines))
    assert all(f"({at}) {zone[:20]}" in text for at, zone in enumerate(ZONES, 1)) and "1 well " in text
    legible(plate := trend_plate(field, outlines, coords))
    dots = plate.axes[0].transData.transform(plate.axes[0].lines[-1].get_xydata())
    assert plate.axes[0].bbox.count_contains(dots) > 20


def test_the_scale_bar_is_true_to_the_ground():
    from pyproj import Geod

    plate = trend_plate([[1, 1], [1, 1]], box(10, 59, 12, 60), {"lat": [59.25, 59.75], "lon": [10.5, 11]})
    ends = plate.axes[0].lines[0].get_xdata()
    length_km = Geod(ellps="WGS84").line_length(ends, [59.5, 59.5]) / 1000
    assert float(plate.axes[0].texts[0].get_text().removesuffix(" km")) == pytest.approx(length_km, rel=0.01)


@pytest.mark.parametrize(("reach", "has_lines"), [(0.04, False), (0.6, True)])
def test_a_map_names_its_towns_and_has_rivers_only_where_they_are_near_enough_true(reach, has_lines):
    plate = Maps("Basel", 1, 1, np.array([7.58, 47.56, 7.58, 47.56]) + reach * np.array([-1, -1, 1, 1]))
    plate.draw_surroundings()
    assert ("River" in (text := legible(plate, ""))) == has_lines == ("Border" in text)
    (basel,) = (name for name in plate.maps[0].texts if name.get_text() == "Basel")
    assert basel.get_position() == pytest.approx((7.58, 47.56), abs=0.03)
    assert "GeoNames" in text


def test_no_zone_vanishes_from_the_series():
    series = area_series(["region", *ZONES])
    storage = series.assign(tws_mm=1.0, gws_mm=2.0, gws_uncertainty_mm=10.0, filled=False, tws_filled=False)
    storage.loc[storage["area"] == "Zone 11", "gws_mm"] = np.nan
    for sheets in (
        level_figures.level_series(series, levels_file()),
        stored := list(storage_series(storage)),
    ):
        first, second = map(legible, sheets)
        assert "Sheet 1 of 2. The PDF holds all 17 zones." in first
        assert all(zone[-10:] in first + second for zone in ZONES)
    assert "No value" in second
    band_mm = stored[0].axes[1].collections[0].get_paths()[0].vertices[:, 1]
    assert [band_mm.min(), band_mm.max()] == pytest.approx([2 - 16.449, 2 + 16.449], abs=0.001)


def test_a_legend_keeps_every_name_and_stays_on_the_page():
    plate = Plate("legend", 3.5)
    (ax,) = plate.panels(1, 1, 1)
    plate.key = {zone: ax.plot([0, 1])[0] for zone in ZONES}
    text = legible(plate)
    assert all(zone[:20] in text for zone in ZONES)


def test_the_regions_level_has_its_interval_and_is_solid_only_where_tested():
    tested = MONTHS.month.isin([1, 5, 6])
    (plate,) = level_figures.level_series(area_series(["region"]), levels_file(tested, skilful=0))
    solid, dashed, *_ = plate.axes[0].lines
    assert (np.isfinite(solid.get_ydata()) == tested).all()
    assert dashed.is_dashed() and np.isfinite(dashed.get_ydata()[~tested]).all()
    assert set(plate.axes[0].collections[0].get_paths()[0].vertices[:, 1]) == {-2, 3}
    assert "No model beat climatology" in legible(plate)


@pytest.mark.parametrize(
    ("value", "decimals", "text"),
    [
        (-0.004, 2, "0.00"),
        (-0.0, None, "0"),
        (-0.004, None, "−0.0040"),
        (-1234.5, None, "−1,234"),
        (-1e-9, None, "0.000000"),
    ],
)
def test_numbers_have_a_true_minus_and_zero_has_none(value, decimals, text):
    assert number(value, decimals) == text


@pytest.mark.parametrize("days", [20, 100, 250, 700, 4000, 30000])
def test_dates_are_labelled_where_they_lie(days):
    plate = Plate("dates", 2.4)
    (ax,) = plate.panels(1, 1, 1)
    ax.plot(pd.date_range("1969-02-10", periods=days), np.zeros(days))
    assert re.search(r"\d{4}", legible(plate, ""))
    assert len(ax.get_xticks()) >= 2
    for day, text in zip(num2date(ax.get_xticks()), ax.get_xticklabels(), strict=True):
        assert text.get_text() in [f"{day:{form}}" for form in ("%Y", "%b", "%b\n%Y", "%d", "%d %b\n%Y")]


def test_violins_mark_the_quartiles_and_count_what_they_leave_out():
    kriging, idw = [-3, -1, 0, 0.25, 0.5, 0.75, 1, -2, np.nan], [-1] * 9
    coords = {"interpolation": ["kriging", "idw"], "model": ["lstm"], "pixel": range(9)}
    (ax,) = paper_figures.r2_violins(xr.DataArray([[kriging], [idw]], coords)).axes
    quartiles = np.array(ax.collections[1].get_segments())
    assert quartiles[:, 0, 1].tolist() == [0.25, 0.5, 0.75]
    assert (quartiles[:, 1, 0] < 0).all()
    assert [text.get_text() for text in ax.texts] == ["38%", "100%"]


def test_attention_puts_each_weight_at_its_layer_and_lag():
    weights = xr.DataArray(np.arange(24).reshape(2, 12), {"layer": [1, 2], "lag": range(12)})
    image = paper_figures.attention({("transformer", "idw"): weights}).axes[0].images[0]
    assert (image.origin, list(image.get_extent())) == ("lower", [-0.5, 11.5, 0.5, 2.5])
    rows, columns, _ = image.get_array().shape
    cells = image.get_array()[:: rows // 2, :: columns // 12]
    np.testing.assert_allclose(cells / 255, matplotlib.colormaps["viridis"](weights.values / 23), atol=0.06)


def test_stripes_cover_the_flagged_months():
    ax = Plate("stripes").subplots()
    style.shade(
        ax, pd.Series([True, False, True, True], pd.date_range("2020", periods=4, freq="MS")), "filled"
    )
    stripes = [path.get_extents().intervalx for path in ax.collections[0].get_paths()]
    spans = [[f"{day:%m-%d}" for day in num2date(stripe)] for stripe in stripes]
    assert spans == [["12-17", "01-17"], ["02-15", "04-16"]]


def test_changes_are_measured_from_the_origin():
    heads_m = pd.DataFrame({"A": [100.0]}, pd.to_datetime(["2020-01-06"]))
    hindcast = pd.DataFrame(
        [{"well_id": "A", "origin": "2020-01-06", "horizon": 1, "head_m": 101, "observed_m": 103}]
    )
    heads, changes = forecast_figures.predicted_against_observed(hindcast, heads_m).axes
    assert heads.lines[0].get_xydata().tolist() == [[103, 101]]
    assert changes.lines[0].get_xydata().tolist() == [[3, 1]]


@pytest.mark.parametrize(("lon", "drawn"), [([7.5], [7.5]), ([-1, 1], [-1, 1]), ([179, -179], [179, 181])])
def test_the_well_graph_keeps_neighbours_together(lon, drawn):
    wells = pd.DataFrame({"well_id": list("AB")[: len(lon)], "lon": lon, "lat": -17.0, "status": "forecast"})
    graph = pd.DataFrame({"well_id": ["A"], "neighbour_id": "B", "weight": 1.0})[: len(lon) - 1]
    (ax,) = forecast_figures.well_graph(wells, graph).axes
    assert ax.lines[-1].get_xdata().tolist() == drawn
    assert np.ptp(ax.get_xlim()) < 3


def test_ablations_show_only_stgpms_test_scores():
    models = ["stgpm", "stgpm_no_graph", "gru", "stgpm"]
    scores = pd.DataFrame(
        {"model": models, "test": ["test"] * 3 + ["validation"], "horizon": 1, "skill": [0.5, 0.3, 0, 1]}
    )
    scores["ablation_of"] = [None, "stgpm", None, None]
    (ax,) = explanation_figures.ablations(scores).axes
    bars = {
        name.get_text(): bar.get_width() for name, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)
    }
    assert bars == {"STGPM": 0.5, "STGPM, no graph": 0.3}


def fans(most):
    wells, head_m = [f"W{index}" for index in range(16)], 100.0 * np.arange(16)
    coords = {"time": pd.to_datetime(["2020-01-06"]), "well": wells, "measure": ("well", ["head"] * 16)}
    weekly = xr.Dataset({"head_m": (("time", "well"), [head_m])}, coords)
    forecast = pd.DataFrame(
        {"well_id": wells, "origin": "2020-01-06", "date": "2020-01-13", "head_m": head_m}
    )
    forecast = forecast.assign(
        lower_m=head_m - 1, upper_m=head_m + 1, usual_low_m=head_m - 0.5, stale=False, dry=False
    )
    forecast.loc[[3, 7, 9], "usual_low_m"] += [0.6, 0.9, 1.4]
    forecast.loc[9, "stale"] = forecast.loc[12, "dry"] = True
    scores = pd.DataFrame({"well_id": "W7", "forecasts": [30, 10], "coverage": [0.6, 0.8]})
    return forecast_hydrographs(forecast, weekly, scores, most)


def test_the_default_sheet_shows_the_lowest_wells_and_says_so():
    (sheet,) = fans(3)
    assert [ax.get_title("left") for ax in sheet.axes] == [
        "W12: not tested, dry",
        "W7: held 65%",
        "W3: not tested",
    ]
    assert "3 of 16 wells: those forecast lowest" in legible(sheet)


def test_all_gives_every_well_a_hydrograph_on_its_own_scale(tmp_path):
    save_figure(sheets := list(fans("all")), tmp_path / "fans.png", tmp_path / "fans.pdf", "Basel")
    limits = [ax.get_ylim() for sheet in sheets for ax in sheet.axes]
    np.testing.assert_allclose(limits, 100 * np.arange(16)[:, None] + [-1.1, 1.1])
    first, second = (page.get_textpage().get_text_range() for page in PdfDocument(tmp_path / "fans.pdf"))
    assert "Basel: forecasts" in second and "W15" in second and "W14" in first


def test_reconstructed_wells_are_chosen_by_change_and_skill_and_depths_point_down():
    slopes = {"up": 1, "down": -2, "unread": -9, "usual": 0, "poor": 0, "good": 0}
    table = area_series(list(slopes)).rename(columns={"area": "well_id"})
    rise_m = table["well_id"].map(slopes) * np.tile(np.linspace(0, 1, 36), 6)
    table = table.assign(anomaly_m=rise_m, lower_m=rise_m - 1, upper_m=rise_m + 3, observed_m=rise_m + 0.5)
    table = table.assign(head_m=np.nan, depth_m=10 - rise_m, validated=True, season_read=True)
    table.loc[table["well_id"] == "unread", "observed_m"] = np.nan
    scores = pd.DataFrame({"well_id": list(slopes), "skill": [0.7, np.nan, 0.1, 0.4, -3, 0.9]})
    (sheet,) = level_hydrographs(table, scores, levels_file(), 4)
    assert [ax.get_title("left") for ax in sheet.axes] == [
        "down: falling, not scored",
        "up: rising, skill 0.70",
        "usual: typical, skill 0.40",
        "poor: among the poorest, skill −3.00",
    ]
    usual = sheet.axes[2]
    assert usual.yaxis_inverted() and set(usual.lines[-1].get_ydata()) == {9.5}
    assert set(usual.collections[0].get_paths()[0].vertices[:, 1]) == {7, 11}
    assert "4 of 6 wells" in legible(sheet)


@pytest.mark.parametrize(
    ("given", "meant"), [("ALL", "all"), ("20", 20), (0, None), (True, None), ("some", None)]
)
def test_the_number_of_hydrographs_is_a_count_or_all(given, meant):
    config = {"wells": {"source": "demo"}, "report": {"hydrographs": given}}
    if meant:
        assert parse_study(config).report.hydrographs == meant
    else:
        with pytest.raises(InputError, match="a number of wells, from 1, or the word all"):
            parse_study(config)


@pytest.mark.parametrize("name", ["趵突泉", "कुआँ", "Żółć $x^$"])
def test_names_in_any_script_are_drawn_or_the_missing_font_is_named(name, tmp_path, caplog):
    plate = Plate("names")
    (ax,) = plate.panels(1, 1, 1)
    ax.set(title=name, yticks=[0], yticklabels=[name])
    plate.key[name] = ax.plot([0, 1])[0]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        save_figure(plate, tmp_path / "name.png", tmp_path / "name.pdf", name, synthetic=True)
    boxes = any("missing from font" in str(warning.message) for warning in caught)
    assert boxes == ("No installed font draws" in caplog.text)
    assert SYNTHETIC_NOTICE in PdfDocument(tmp_path / "name.pdf")[0].get_textpage().get_text_range()
    assert b"/Type3" not in (tmp_path / "name.pdf").read_bytes()


def test_every_figure_has_a_caption_and_every_caption_a_figure():
    rules = "".join(file.read_text() for file in (ROOT / "workflow/rules").glob("*.smk"))
    calls = re.findall(r'figures\(\s*"[\w ]+",([^)]+)\)', rules)
    captions = {file.stem for file in (ROOT / "workflow/report").glob("*.rst")}
    assert set(re.findall(r'"(\w+)"', " ".join(calls))) == captions - {"workflow"}
