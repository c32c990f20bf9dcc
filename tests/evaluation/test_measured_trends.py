import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from planted import wander

from phreatic.evaluation.measured_trends import area_trends, well_trends
from phreatic.sources.grid import region_grid

TIME = pd.date_range("2000-01", "2019-12", freq="MS")
YEARS = np.arange(240)[:, None] / 12


def monthly(level_m, lon=0.5, lat=0.5):
    wells = level_m.shape[1]
    places = {name: ("well", np.broadcast_to(x, wells)) for name, x in {"lon": lon, "lat": lat}.items()}
    return xr.DataArray(
        level_m, {"time": TIME, "well": np.arange(wells).astype(str)} | places, ("time", "well")
    )


@pytest.fixture(scope="module")
def region():
    """A square degree, with a zone that is much smaller than a pixel."""
    shapes = [shapely.box(0, 0, 1, 1), shapely.box(0.88, 0.49, 0.92, 0.51)]
    return region_grid(gpd.GeoDataFrame({"name": ["region", "farm"]}, geometry=shapes, crs=4326), 0.25)


@pytest.mark.parametrize("step", [1, 3, 12])
def test_a_wells_interval_holds_its_planted_trend(step):
    rng = np.random.default_rng(0)
    level_m = -0.3 * YEARS + np.sin(2 * np.pi * YEARS) + 0.4 * wander(rng, (240, 1000), 0.6)
    level_m[np.arange(240) % step > 0] = np.nan
    table = well_trends(monthly(level_m))
    assert 0.86 < np.mean((table["lower_m_per_year"] < -0.3) & (table["upper_m_per_year"] > -0.3)) < 0.96
    assert (table["readings"] == 240 // step).all()


def test_spring_readings_early_and_autumn_ones_late_are_no_trend():
    level_m = np.full((240, 3), np.nan)
    level_m[2:120:12, 0], level_m[129::12, 0] = 5, 2
    level_m[[0, 100], 1], level_m[:12, 2] = 1, np.arange(12)
    table = well_trends(monthly(level_m))
    np.testing.assert_allclose(table["trend_m_per_year"], [0, np.nan, np.nan], atol=1e-12)
    assert table.loc[0, ["first_month", "last_month"]].tolist() == ["2000-03", "2019-10"]


def test_a_cluster_of_wells_counts_for_its_area_alone(region):
    lon = np.r_[np.full(20, 0.9), 0.1]
    rows = area_trends(monthly(-1.2 * YEARS * (lon > 0.5), lon), region).set_index("area")
    assert rows["trend_mm_per_month"].to_dict() == pytest.approx({"region": -50, "farm": -100})
    assert rows["wells"].tolist() == [21, 20]
    assert rows.loc["region", "upper_mm_per_month"] > 0  # two places say little about the ground between
    assert rows.loc["farm", "change_m"] == pytest.approx(-23.9)


def test_the_period_is_the_longest_that_enough_wells_span(region):
    level_m = np.tile(-0.12 * YEARS, 10)
    level_m[:180, 1:] = np.nan
    lon = np.linspace(0.1, 0.8, 10)
    row = area_trends(monthly(level_m, lon), region, ["2003-01", "2019-12"]).iloc[0]
    assert "2014-01" <= row["first_month"] <= "2015-01"
    assert (row["last_month"], row["wells"], row["trend_mm_per_month"]) == ("2019-12", 10, pytest.approx(-10))
    level_m[:180, 1:4] = level_m[:180, :1]
    row = area_trends(monthly(level_m, lon), region, ["2003-01", "2019-12"]).iloc[0]
    assert (row["first_month"], row["wells"]) == ("2003-01", 4)


def test_each_aquifer_has_its_own_area_trend():
    lon, deep = np.linspace(0.1, 0.9, 8), np.arange(8) % 2 == 1
    level_m = monthly(YEARS * np.where(deep, -1.2, 0.6), lon)
    names = np.where(deep, "Deep", ["shallow", "", "SHALLOW", ""] * 2)
    rows = area_trends(level_m.assign_coords(aquifer=("well", names))).set_index("area")
    assert rows["aquifer"].to_dict() == {"region (shallow)": "shallow", "region (Deep)": "Deep"}
    np.testing.assert_allclose(rows["trend_mm_per_month"], [50, -100], atol=2)
