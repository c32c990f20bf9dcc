"""Size and speed of the page of a large study with all four jobs: python benchmarks/page.py [WELLS]

The results are planted, with as much noise as real ones: 5,000 wells read weekly for 20 years, 6,400 cells of
levels and storage, and 20 maps of the water table with 160,000 cells each. It needs Chromium.
"""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
import yaml
from playwright.sync_api import sync_playwright

from phreatic.config.study import Study
from phreatic.report.page import results as parts
from phreatic.report.page.document import render_page
from phreatic.sources.provenance import provenance

random = np.random.default_rng(0)
ids = np.array([f"W{well:05d}" for well in range(int(sys.argv[1]) if sys.argv[1:] else 5000)])
days, weeks, months = (pd.date_range("2004-01-01", "2023-12-31", freq=step) for step in ("D", "W-MON", "MS"))
ground_m, month_names = random.uniform(50, 400, len(ids)), months.strftime("%Y-%m")
SCORES = {"skill": 0.4, "rmse_m": 0.5, "coverage": 0.9}


def wander(time, *shape, size=1.0):
    """A season of about `size`, and a walk that drifts as far in a year."""
    steps = random.standard_normal((len(time), *shape), "float32") * np.float32(np.sqrt(20 / len(time)))
    season = np.sin(time.day_of_year.to_numpy("float32") / 58).reshape(-1, *[1] * len(shape))
    return size * (steps.cumsum(axis=0) + season * random.uniform(0.3, 2, shape).astype("float32"))


def bounded(name, dims, values):
    half = 0.5 + 0.05 * np.abs(values - values.mean(axis=0)) + 0.02 * random.random(values.shape, "float32")
    return {
        name: (dims, values),
        f"{name}_lower": (dims, values - half),
        f"{name}_upper": (dims, values + half),
    }


def each_well(times=None, **columns):
    """A row for each well, and for each of the `times`. A number becomes values that scatter around it."""
    table = pd.DataFrame({"well_id": ids}).merge(pd.DataFrame(times or {"_": [0]}), how="cross")
    scatter = lambda x: x * random.uniform(0.8, 1.1, len(table)) if isinstance(x, float) else x  # noqa: E731
    return table.assign(**{name: scatter(x) for name, x in columns.items()})


def grid(cells):
    return {"lat": np.linspace(20, 40, cells), "lon": np.linspace(70, 90, cells)}


def planted():
    heads_m, on_map = (ground_m - 10).astype("float32") + wander(days, len(ids)), ("time", "lat", "lon")
    weekly_m = (heads_m[days.isin(weeks)] + random.normal(0, 0.05, (len(weeks), len(ids)))).round(2)
    monthly_m, last_m = heads_m[days.isin(months)].T.ravel(), heads_m[-1]
    place = {"lon": random.uniform(70, 90, len(ids)), "lat": random.uniform(20, 40, len(ids))}
    wells = parts.Wells(
        each_well(**place, elevation_m=ground_m, aquifer=None, measure="head"),
        pd.DataFrame(
            {
                "well_id": pd.Categorical(ids).repeat(len(weeks)),
                "date": np.tile(weeks, len(ids)),
                "level_m": weekly_m.T.ravel(),
            }
        ),
        each_well(date="2010-01-04", action="set_aside", reason="spike", job="all", readings=1, detail=""),
        each_well(trend_m_per_year=-0.2, lower_m_per_year=-0.3, upper_m_per_year=-0.1),
    )
    coords, filled = {"time": months, **grid(80)}, (on_map, np.zeros((len(months), 80, 80), bool))
    trends = xr.Dataset(coords=grid(80))
    for name in ("level", "gws", "tws"):
        trends.update(bounded(f"{name}_trend", on_map[1:], random.normal(-2, 2, (80, 80))))
        trends[f"{name}_significant"] = trends[f"{name}_trend"] < -3
    series = pd.DataFrame({"area": "region", "month": month_names, "filled": False, "tws_filled": False})
    series[["gws_mm", "tws_mm", "tws_km3", "anomaly_m", "lower_m", "upper_m", "wells_m"]] = wander(
        months, 1
    ) + [0, 0, 0, 0, -1, 1, 0]
    about = {
        "baseline": "2004-01/2009-12",
        "subtracted": "soil",
        "still_in_gws": "lakes",
        "gapfill": "linear",
    }
    stores = {name: (on_map, wander(months, 80, 80, size=50)) for name in ("gws", "tws")}
    storage = parts.Storage(
        xr.Dataset(stores | {"filled": filled, "tws_filled": filled}, coords, about),
        series.assign(independent_estimates=30),
        pd.DataFrame(),
        trends,
    )
    flags = {
        "extrapolated": filled,
        "validated": ("time", months.year > 0),
        "season_read": ("time", months.year > 0),
    }
    about = {
        "beats_climatology": 1,
        "reference": "2004-01/2023-12",
        "model": "pooled",
        "interpolation": "idw",
    }
    levels = xr.Dataset(bounded("level_anomaly", on_map, wander(months, 80, 80)) | flags, coords, about)
    scores = pd.DataFrame(
        {
            "test": ["hidden_months_at_wells", "hidden_wells"],
            "area": "region",
            "selected": True,
            "wells": len(ids),
            "share_worse_than_climatology": 0.1,
            **SCORES,
            **about,
        }
    )
    reconstruction = parts.Reconstruction(
        levels.assign(skill=trends["gws_trend"] / 10, well_distance_km=trends["gws_trend"] * 0),
        series,
        each_well(
            {"month": month_names},
            head_m=monthly_m + random.normal(0, 0.1, len(monthly_m)),
            depth_m=np.nan,
            anomaly_m=0,
            lower_m=-0.5,
            upper_m=0.5,
            validated=True,
            season_read=True,
        ),
        each_well(**SCORES),
        scores,
        pd.DataFrame({"area": []}),
    )
    ahead = {"horizon": range(1, 13), "date": pd.date_range("2024-01-01", periods=12, freq="7D").astype(str)}
    near = lambda count, by: last_m.repeat(count) + by + random.normal(0, 0.1, count * len(ids))  # noqa: E731
    forecast = parts.Forecast(
        each_well(
            ahead,
            head_m=near(12, 0),
            lower_m=near(12, -1),
            upper_m=near(12, 1),
            usual_low_m=near(12, -0.3),
            stale=False,
            dry=False,
            short_record=False,
        ),
        xr.Dataset({"head_m": (("time", "well"), weekly_m)}, {"time": weeks, "well": ids}),
        pd.DataFrame(
            {"model": "blend", "test": "test", "share_worse_than_persistence": 0.1, **ahead, **SCORES}
        ),
        each_well(ahead, **SCORES),
    )
    ahead, on_wells = (
        {"months_ahead": range(1, 7), "month": [f"2024-0{n}" for n in range(1, 7)]},
        ("time", "well"),
    )
    heads = xr.Dataset(
        bounded("head", on_wells, heads_m),
        {"time": days, "well_id": ("well", ids), "measure": ("well", ["head"] * len(ids))},
    )
    simulation = parts.Simulation(
        heads.assign({name.replace("head", "filled"): x for name, x in heads.items()}),
        xr.Dataset({"sgi": (on_wells, wander(months, len(ids)) / 3)}, {"time": months}),
        each_well(
            status="explained",
            drivers="precipitation_mm pumping",
            test_from="2018-01-01",
            test_readings=300,
            **SCORES,
        ),
        each_well(driver="pumping", share=0.5, mean_m=-2.0),
        each_well(
            date="2023-12-31", last_reading="2023-12-25", percentile=50.0, years=19, **{"class": "normal"}
        ),
        each_well(
            ahead,
            q50_m=near(6, 0),
            q05_m=near(6, -1),
            q95_m=near(6, 1),
            usual_low_m=near(6, -1),
            trigger_m=near(6, -2),
            chance_below_usual=0.2,
            chance_below_trigger=0.1,
        ),
        pd.DataFrame(
            {
                **ahead,
                "wells": len(ids),
                "skill_over_climatology": 0.3,
                "skill_over_persistence": 0.2,
                **SCORES,
            }
        ),
    )
    relief_m = random.normal(0, 3, (400, 400)).cumsum(axis=1).astype("float32")
    surface_m = relief_m + wander(months[::12], 400, 400)
    water_table = parts.WaterTable(
        xr.Dataset(
            bounded("head", on_map, surface_m) | bounded("depth", on_map, surface_m / 2),
            {"time": months[::12], **grid(400)},
        ),
        xr.Dataset(
            bounded("change", ("period", "lat", "lon"), surface_m[-1:] - surface_m[:1]),
            {"first": ("period", ["2004-01"]), "last": ("period", ["2023-01"]), **grid(400)},
        ),
        each_well(
            month="2023-01",
            has_readings=True,
            **dict.fromkeys(
                ["head_m", "lower_m", "upper_m", "depth_m", "depth_lower_m", "depth_upper_m"], 1.0
            ),
        ),
        pd.DataFrame({"storage_km3": [], "share_counted": []}),
        pd.DataFrame(columns=["aquifer", "area", "first", "last", "level_m"]),
    )
    config = Study.model_validate(
        yaml.safe_load((Path(__file__).parents[1] / "config/config.yaml").read_text())
    ).model_dump(mode="json")
    return parts.Results(
        provenance([], config), None, None, storage, wells, reconstruction, forecast, simulation, water_table
    )


def seconds(page, action):
    start = time.perf_counter()
    action()
    page.wait_for_selector("body[data-ready]")
    page.evaluate("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
    return round(time.perf_counter() - start, 2)


# Types each id into the search box, and counts those whose first match is another well.
FIND_ALL = """ids => ids.filter(id => {
    sought.value = id;
    sought.dispatchEvent(new Event("input"));
    return document.querySelector("#matches button").textContent !== `Well ${id}`;
}).length"""

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    results, path, start = planted(), Path(folder, "report.html"), time.process_time()
    path.write_text(render_page(results), "utf-8")
    found = {"wells": len(ids), "write_cpu_s": round(time.process_time() - start, 1)}
    found["megabytes"] = round(path.stat().st_size / 1e6, 1)
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    page = browser.new_context(offline=True).new_page()
    page.on("pageerror", lambda error: print(error.stack))
    found["usable_s"] = seconds(page, lambda: page.goto(path.as_uri()))
    page.fill("#sought", ids[-1])
    found["open_last_well_s"] = seconds(page, lambda: page.press("#sought", "Enter"))
    assert page.inner_text("#place-name") == f"Well {ids[-1]}"
    layers = page.locator("#layer option").all_text_contents()
    found["slowest_layer_s"] = max(
        seconds(page, lambda x=x: page.select_option("#layer", label=x)) for x in layers
    )
    found["wells_not_found"] = page.evaluate(FIND_ALL, ids.tolist())
    print(json.dumps(found))
