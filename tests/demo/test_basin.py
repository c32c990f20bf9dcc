import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

from phreatic.demo.basin import synthetic_basin, write_basin
from phreatic.demo.climate import daily_weather, water_balance


@pytest.fixture(scope="module")
def basin():
    return synthetic_basin()


def basin_mean(field, basin):
    inside = shapely.contains_xy(basin.outline, *np.meshgrid(field["lon"], field["lat"]))
    return field.values[..., inside].mean(-1)


def test_the_soil_and_snow_conserve_water():
    days = pd.date_range("2001", "2004")
    balance = water_balance(daily_weather(days, 3, np.random.default_rng(1)))
    net = balance["precipitation_mm"] - balance["evaporation"] - balance["drainage"]
    np.testing.assert_allclose((balance["soil"] + balance["snow"]).diff("time"), net[1:], atol=1e-9)


def test_depletion_is_all_that_the_rate_changes(basin):
    steady = synthetic_basin(depletion_m_per_year=0)
    fall_m = basin_mean(basin.truth["level"] - steady.truth["level"], basin)
    assert 12 * np.polyfit(np.arange(fall_m.size), fall_m, 1)[0] == pytest.approx(-0.15, rel=0.02)
    pd.testing.assert_frame_equal(steady.weather, basin.weather)
    assert not synthetic_basin(seed=1).weather.equals(basin.weather)


def test_grace_minus_the_land_model_is_the_true_groundwater(basin):
    stores = basin.gldas.filter_by_attrs(units="kg m-2").to_dataarray().sum("variable")
    complete = slice("2004", "2009")
    days = basin.grace["time"]
    total_mm = 10 * basin.grace["lwe_thickness"].sel(time=(days > 730) & (days < 2922))
    derived = basin_mean(total_mm, basin) - basin_mean(stores.sel(time=complete), basin)
    true = basin_mean(basin.truth["gws"].sel(time=complete), basin)
    assert np.std(derived - true) < 0.25 * np.std(true)


def test_sound_wells_follow_the_true_water_table(basin):
    sound = basin.levels[~basin.levels["well_id"].isin(basin.faults["well_id"])]
    depth = sound.pivot(index="date", columns="well_id", values="level").resample("MS").mean()
    sites = basin.wells.set_index("well_id").loc[depth.columns].to_xarray()
    true = basin.truth["level"].interp(lon=sites["lon"], lat=sites["lat"]).to_pandas()
    assert (true + depth).std().max() < 0.15
    assert depth.loc[:"2018-09"].notna().any().sum() == 6


def test_grace_has_the_real_solution_windows(basin, shared):
    real = pd.read_csv(shared / "grace-epochs.csv", parse_dates=["mid_date"]).query("month < '2024'")
    stamps = pd.Timestamp("2002") + pd.to_timedelta(basin.grace["time"].values.astype(float), "D")
    assert list(stamps) == list(real["mid_date"])


def test_the_size_arguments_are_followed():
    basin = synthetic_basin(extent_deg=(6, 4), wells=7, years=2)
    assert basin.outline.area == pytest.approx(np.pi * 3 * 2, rel=0.05)
    assert shapely.contains_xy(basin.outline, basin.wells["lon"], basin.wells["lat"]).sum() == 7
    assert basin.levels.query("well_id == 'W5'")["date"].min().strftime("%Y-%m") == "2021-10"


def test_every_file_says_that_it_is_synthetic(basin, tmp_path):
    write_basin(basin, tmp_path)
    for file in tmp_path.iterdir():
        text = xr.load_dataset(file).attrs["comment"] if file.suffix == ".nc" else file.read_text()
        assert "synthetic" in text.lower(), file.name
