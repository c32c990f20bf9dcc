import numpy as np
import pandas as pd
import pastas
import pytest
from planted_wells import make_weather
from scipy.signal import lfilter

from phreatic.hydrology.drought import droughts, standardised_index
from phreatic.hydrology.evaporation import day_of_year, likely_latitude, oudin_pet_mm, radiation_mj_per_m2
from phreatic.hydrology.responses import RESIDENCE_DAYS, run_responses
from phreatic.hydrology.stores import PARAMETERS, STORES, run_stores, settled_stores
from phreatic.simulate.structures import USUAL, parameter_values

LAST = np.array([3651])


@pytest.fixture(scope="module")
def weather():
    table = make_weather(10)
    pet_mm = 0.17 * table["temperature_c"].clip(lower=0)
    return np.array([[table["precipitation_mm"], table["temperature_c"], pet_mm]])


def random_parameters(seed):
    """(parameter, lane): five random sets for each structure."""
    positions = USUAL + 1.5 * np.random.default_rng(seed).normal(size=(5, *USUAL.shape))
    return parameter_values(positions).reshape(-1, len(PARAMETERS)).T


def run(weather, parameters, days, start):
    stores = run_stores(weather, parameters[None], days, start[None], every_store=True)[0].astype(float)
    return dict(zip(STORES, stores.swapaxes(0, 1), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_water_balance_closes_from_snow_to_aquifer(weather, seed):
    parameters = random_parameters(seed)
    p, days = dict(zip(PARAMETERS, parameters, strict=True)), np.arange(LAST[0] + 1)
    p["drain_level"][:] = 1e4  # so that the aquifer's outflow is its content
    s = run(weather, parameters, days, settled_stores(weather, parameters))
    change = {name: values[-1] - values[0] for name, values in s.items()}

    stored_mm = (change["snow_low"] + change["snow_middle"] + change["snow_high"]) / 3 + change[
        "wetness"
    ] * p["soil_mm"]
    left_mm = change["evaporated_mm"] + change["run_off_mm"] + change["recharged_mm"]
    np.testing.assert_allclose(stored_mm + left_mm, weather[0, 0, 1:].sum(), rtol=2e-4)

    delay_days, aquifer_days = (1 / np.expm1(1 / p[name]) for name in ("delay_days", "aquifer_days"))
    on_the_way_mm = p["lag"] * change["yesterday"] + delay_days * (
        change["first_delay"] + p["second_delay"] * change["second_delay"]
    )
    left_mm = change["taken_up_mm"] + s["aquifer"][1:].sum(axis=0)
    np.testing.assert_allclose(
        on_the_way_mm + aquifer_days * change["aquifer"] + left_mm, change["recharged_mm"], atol=2
    )


@pytest.mark.parametrize("seed", range(3))
def test_less_rain_or_more_evaporation_lowers_every_store_that_a_head_follows(weather, seed):
    parameters, days = random_parameters(seed)[None], np.arange(365, 3650)
    start = settled_stores(weather, parameters[0])[None]
    usual = run_stores(weather, parameters, days, start).mean(axis=1)
    for factors in ([0.9, 1, 1], [0.3, 1, 1], [1, 1, 1.2]):
        drier = run_stores(weather * np.array(factors)[:, None], parameters, days, start).mean(axis=1)
        assert (drier <= usual + 1e-5).all() and (drier[:, 1] < usual[:, 1]).all()


def test_a_run_can_go_on_from_its_stores(weather):
    parameters = random_parameters(0)
    whole = run_stores(weather, parameters[None], np.array([1999, 3651]), every_store=True)
    rest = run_stores(weather[..., 2000:], parameters[None], LAST - 2000, whole[:, 0], every_store=True)
    np.testing.assert_allclose(rest[0, 0], whole[0, 1], rtol=1e-5, atol=1e-5)


def test_snow_holds_the_winter_back_until_it_thaws():
    parameters = parameter_values(USUAL).T
    weather = np.array([[[2.0] * 100 + [0] * 100, [-25] * 100 + [25] * 100, [0] * 200]])
    s = run(weather, parameters, np.array([99, 199]), np.zeros((len(STORES), len(USUAL))))
    assert s["snow_middle"][0] == pytest.approx(2 * 0.998 * (1 - 0.998**100) / 0.002, rel=1e-4)
    assert (s["snow_middle"][1] == 0).all()


def test_responses_are_one_and_two_reservoirs_in_a_row():
    series = np.random.default_rng(0).random((1, 900))
    responses = run_responses(series, np.arange(900), np.zeros((1, 1)))[0]
    for number, kept in enumerate(np.exp(-1 / RESIDENCE_DAYS)):
        once = lfilter([1 - kept], [1, -kept], series[0])
        np.testing.assert_allclose(responses[:, number], once)
        np.testing.assert_allclose(
            responses[:, len(RESIDENCE_DAYS) + number], lfilter([1 - kept], [1, -kept], once)
        )


def test_radiation_is_that_of_the_fao_example():
    assert radiation_mj_per_m2(np.array(246), -20) == pytest.approx(32.2, abs=0.05)
    assert radiation_mj_per_m2(np.array(355), 80) == 0


def test_evaporation_follows_the_season_in_either_hemisphere():
    dates = pd.date_range("1900-01-01", "2099-12-31")
    day = dates.to_numpy().astype("M8[D]").astype(int)
    assert np.abs((day_of_year(day) + 1 - dates.day_of_year + 182) % 365 - 182).max() <= 1
    temperature_c = 10 - 8 * np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 20) / 365)
    assert likely_latitude(day, temperature_c) == pytest.approx(48, abs=1)
    assert likely_latitude(day, 20 - temperature_c) == pytest.approx(-48, abs=1)
    assert 550 < 365 * oudin_pet_mm(day, temperature_c, 48).mean() < 750


def test_the_drought_index_is_that_of_pastas():
    months = pd.date_range("1990-01-01", periods=360, freq="MS")
    levels = pd.Series(np.random.default_rng(0).normal(size=360).cumsum(), months)
    np.testing.assert_allclose(standardised_index(levels.to_numpy()), pastas.stats.sgi(levels))
    assert np.isnan(standardised_index(levels.to_numpy()[:48])).all()
    assert (standardised_index(np.ones(120)) == 0).all()


def test_a_drought_is_a_run_below_zero_that_reaches_minus_one():
    index = np.array([-0.5, 1, -0.2, -1.5, -0.3, 0.1, -2, np.nan, -1, -1])
    assert droughts(index) == [(2, 3, -1.5, 2.0), (6, 1, -2, 2), (8, 2, -1, 2)]
