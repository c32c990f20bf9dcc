import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import phreatic
from phreatic.api.reference import reference_page

DOCS = Path(__file__).parents[2] / "docs"


def test_the_library_page_runs_as_written(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (DOCS / "library.md").read_text(), re.DOTALL):
        exec(block, names)
    assert (names["trend_table"]["upper_mm_per_month"] < 0).all()
    assert names["levels"].trends["trend_mm_per_month"][0] == pytest.approx(-12.5, rel=0.3)
    assert float(names["fall"].mean()) < -1.5
    assert names["heads"].median.shape == (12, 12)
    assert names["dry"].summary["change_m"].item() < 0
    assert names["lost"]["level_m"].iloc[0] == pytest.approx(-0.15 * 17, rel=0.3)
    for name in ["wells", "weather", "forecaster", "heads", "simulator", "table", "basin", "model", "levels"]:
        names[name].save(name)
        assert repr(phreatic.load(name)) == repr(names[name])
        assert len(repr(names[name])) < 600
        assert np.ravel(names[name].plot())[0].has_data()


def test_the_reference_page_is_current():
    assert (DOCS / "api.md").read_text() == reference_page(), (
        "run: python -m phreatic.api.reference > docs/api.md"
    )


def test_importing_the_package_loads_nothing_else():
    program = "import sys, phreatic; print({'numpy', 'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_misspelt_setting_is_refused():
    with pytest.raises(phreatic.InputError, match="did you mean training"):
        phreatic.Reconstructor(trainig=("2010-01", "2012-01"))
    with pytest.raises(phreatic.InputError, match="did you mean resolution"):
        phreatic.read_basin(bounds=(0, 0, 1, 1), grace="a.nc", land="b.nc", resolutoin=1)


def test_an_outline_is_no_basin():
    with pytest.raises(phreatic.InputError, match="read_basin"):
        phreatic.Reconstructor().fit(None, "outline.geojson")
