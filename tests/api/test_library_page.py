import re
from pathlib import Path

from phreatic.demo.basin import synthetic_basin, write_basin

ROOT = Path(__file__).parents[2]


def test_the_library_page_runs_as_written(tmp_path, monkeypatch):
    write_basin(synthetic_basin(wells=12), tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL):
        exec(block, names)
    assert (names["trend_table"]["upper_mm_per_month"] < 0).all()
    assert names["results"]["levels"].attrs["beats_climatology"]
    assert len(names["forecaster"].forecast_table()) == 12 * 12
