import numpy as np
import pandas as pd
import pytest
from well_network import fit, make_network


@pytest.mark.parametrize("wrong_days", [1, 200])
def test_a_wrong_start_does_not_spoil_a_well_s_forecasts(wrong_days):
    readings, sites, weather = make_network()
    clean = fit(readings, sites, weather).forecast_table()
    early = readings["date"] < readings["date"].min() + pd.Timedelta(days=wrong_days)
    readings.loc[early & (readings["well_id"] == "000"), "level_m"] += 3700
    run = fit(readings, sites, weather, screen=False)
    for column in ("head_m", "lower_m", "upper_m"):
        np.testing.assert_allclose(run.forecast_table()[column], clean[column], atol=0.05)
    assert run.wells["reason"].str.contains("jumps by").tolist() == [True] + [False] * 5


def test_large_floods_are_no_jumps():
    readings, sites, weather = make_network(rain_m_per_mm=1)
    run = fit(readings, sites, weather, screen=False)
    assert run.recent_m.diff().max(axis=None) > 30
    assert (run.wells["reason"] == "").all()
