import csv

import numpy as np
import pandas as pd

from phreatic.files import tables
from phreatic.files.tables import read_table, write_table

IDS = ["007", "NA", "=1+1", "'=1", "-3", "@a", "a;=1", 'say "x", y', "two\nlines", "井"]


def test_ids_come_back_as_written_and_never_run_in_a_spreadsheet(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 3)
    table = pd.DataFrame(
        {"well_id": IDS, "level_m": [-1.25, np.nan] * 5, "count": -2, "stale": [True, False] * 5}
    )
    write_table(table, path := tmp_path / "table.csv", synthetic=True)
    pd.testing.assert_frame_equal(read_table(path), table)
    with path.open(encoding="utf-8", newline="") as file:
        assert not any(row[0].startswith(("=", "-", "@")) for row in csv.reader(file))


def test_cells_read_as_pandas_would_write_them(tmp_path):
    table = pd.DataFrame(
        {
            "day": pd.to_datetime(["2020-01-01", None]),
            "time": pd.to_datetime(["2020-01-01 00:00", "2020-01-01 12:30"]),
            "month": pd.period_range("2020-01", periods=2, freq="M"),
            "row": pd.array([None, 7], "Int32"),
            "zone": pd.Categorical(["upper", None]),
            "level_m": np.float32([0.1, -2.5]),
        }
    )
    for rows in (table, table[:0]):
        write_table(rows, path := tmp_path / "table.csv")
        assert path.read_text() == rows.to_csv(index=False)
