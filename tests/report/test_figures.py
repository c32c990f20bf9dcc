import re
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.dates import num2date
from matplotlib.figure import Figure

from phreatic.files.netcdf import SYNTHETIC_NOTICE
from phreatic.report import explanation_figures, forecast_figures, paper_figures, style
from phreatic.report.hydrographs import WELLS_PER_SHEET, save_hydrographs
from phreatic.report.outlines import Outlines
from phreatic.report.trend_figures import trend_maps

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def journal_style():
    with matplotlib.rc_context():
        style.use_style()
        yield


def test_trend_maps_share_a_centred_scale_at_true_aspect_across_the_date_line():
    coords = {"lat": [59.5, 60.5], "lon": [179.5, 180.5, 181.5]}
    field = xr.DataArray([[1, 2, 3], [4, 5, np.nan]], coords)
    trends = xr.Dataset(
        {
            "tws_trend": field,
            "gws_trend": -2 * field,
            "tws_significant": field == 2,
            "gws_significant": field > 9,
        }
    )
    table = pd.DataFrame(
        {"area": "region", "quantity": ["tws", "gws"], "first_month": "a", "last_month": "b"}
    )
    total, ground, _ = trend_maps(
        trends, table, Outlines(np.array([[179, 59], [182, 61.0]]), np.empty((0, 2)), {})
    ).axes
    low, high = total.images[0].get_clim()
    assert (-high, -low) == (low, high) == ground.images[0].get_clim()
    assert high == pytest.approx(10, rel=0.02)
    assert total.images[0].get_extent() == [179, 182, 59, 61]
    assert total.get_aspect() == pytest.approx(2)
    assert total.lines[-1].get_xydata().tolist() == [[180.5, 59.5]]
    assert [total.xaxis.get_major_formatter()(lon, 0) for lon in (179, 180, 181)] == [
        "179°E",
        "180°",
        "179°W",
    ]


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
    assert (image.origin, image.get_extent()) == ("lower", [-0.5, 11.5, 0.5, 2.5])
    np.testing.assert_array_equal(image.get_array(), weights)


def test_stripes_cover_the_flagged_months():
    ax = Figure().subplots()
    style.shade(
        ax, pd.Series([True, False, True, True], pd.date_range("2020", periods=4, freq="MS")), "filled"
    )
    spans = [[f"{day:%m-%d}" for day in num2date(stripe.get_bbox().intervalx)] for stripe in ax.patches]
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
    assert ax.lines[0].get_xdata().tolist() == drawn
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


def test_every_well_gets_a_hydrograph_on_its_own_scale(tmp_path, monkeypatch):
    wells = [f"W{index}" for index in range(WELLS_PER_SHEET + 1)]
    head_m = 100.0 * np.arange(len(wells))
    heads_m = pd.DataFrame([head_m], pd.to_datetime(["2020-01-06"]), wells)
    fans = {"well_id": wells, "origin": "2020-01-06", "date": "2020-01-13", "head_m": head_m, "stale": False}
    forecast = pd.DataFrame(fans | {"lower_m": head_m - 1, "upper_m": head_m + 1, "usual_low_m": np.nan})
    limits = {}
    monkeypatch.setattr(
        style,
        "finish",
        lambda sheet, _: limits.update(
            {ax.get_title("left"): ax.get_ylim() for ax in sheet.axes if ax.get_visible()}
        ),
    )
    save_hydrographs(forecast, heads_m, tmp_path / "fans.png", tmp_path / "fans.pdf", False)
    np.testing.assert_allclose([limits[well] for well in wells], head_m[:, None] + [-1.1, 1.1])
    assert b"/Count 2" in (tmp_path / "fans.pdf").read_bytes()


@pytest.mark.parametrize("name", ["趵突泉", "कुआँ", "Żółć $x^$"])
def test_names_in_any_script_are_drawn_or_the_missing_font_is_named(name, tmp_path, caplog):
    figure = style.notice(name)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        style.save_figure(figure, tmp_path / "name.png", tmp_path / "name.pdf", synthetic=True)
    boxes = any("missing from font" in str(warning.message) for warning in caught)
    assert boxes == ("No installed font draws" in caplog.text)
    assert figure.get_suptitle() == SYNTHETIC_NOTICE
    assert b"/Type3" not in (tmp_path / "name.pdf").read_bytes()


def test_every_figure_has_a_caption_and_every_caption_a_figure():
    rules = "".join(file.read_text() for file in (ROOT / "workflow/rules").glob("*.smk"))
    calls = re.findall(r'figures\("[\w ]+", ([^)]+)\)', rules)
    captions = {file.stem for file in (ROOT / "workflow/report").glob("*.rst")}
    assert set(re.findall(r"\w+", " ".join(calls))) == captions - {"workflow"}
