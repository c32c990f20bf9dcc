"""Issued forecasts are kept, and scored against the readings that came later."""

import numpy as np
import pandas as pd
import pytest

from phreatic.files.tables import write_table
from phreatic.forecast.archive import keep_forecast, track_record, track_scores

WEEKS = pd.date_range("2020-01-06", periods=5, freq="7D")
HEADS_M = pd.DataFrame({"007": [10.0, 11, 12, 14, 17]}, WEEKS)


def issue(folder, weeks, head_m):
    origin = WEEKS[weeks - 1]
    rows = pd.DataFrame({"well_id": "007", "origin": origin, "horizon": [1, 2], "last_reading": origin})
    rows = rows.assign(date=origin + pd.to_timedelta(rows["horizon"], "W"), head_m=head_m)
    keep_forecast(
        folder, rows.eval("lower_m = head_m - 1 \n upper_m = head_m + 1"), HEADS_M[:weeks], write_table
    )


def test_each_different_forecast_is_kept_once(tmp_path):
    for head_m in (13, 13, 14):
        issue(tmp_path / "issued", 3, head_m)
    assert sorted(file.name for file in tmp_path.rglob("*.csv")) == [
        "2020-01-20_001.csv",
        "2020-01-20_002.csv",
    ]
    assert track_record(tmp_path / "issued", HEADS_M)["head_m"].tolist() == [14, 14]


@pytest.mark.parametrize("datum_m", [0, 250])
def test_scores_follow_the_readings_on_any_datum(tmp_path, datum_m):
    issue(tmp_path / "issued", 3, [13.5, 15])
    issue(tmp_path / "issued", 4, [15, 16])
    record = track_record(tmp_path / "issued", HEADS_M + datum_m)
    scores = track_scores(record)

    np.testing.assert_allclose(record["observed_m"] - datum_m, [14, 17, 17])
    np.testing.assert_allclose(scores["skill"], [1 - (0.25 + 4) / (4 + 9), 1 - 4 / 25])
    assert scores[["forecasts", "coverage"]].values.tolist() == [[2, 0.5], [1, 0]]
