from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from phreatic.errors import InputError
from phreatic.files import stored
from phreatic.files.fields import Fields
from phreatic.files.stored import Stored


@dataclass
class Box(Stored):
    content: Any


class Rainfall(Fields):
    __slots__ = ()
    rain_mm: xr.DataArray
    snow_mm: xr.DataArray | None


DAYS = pd.date_range("2020-01-01", periods=3)
RAIN = xr.Dataset({"rain_mm": ("time", [1, np.nan, 3], {"units": "mm"})}, {"time": DAYS}, {"title": "t"})


@pytest.mark.parametrize(
    "content",
    [
        np.arange(6.0).reshape(2, 3).T,
        np.array([["007", "é"]]),
        DAYS.values,
        np.float32(1.5),
        np.zeros((0, 2), bool),
        {"a": (1, None), 2: [date(2020, 1, 2), pd.Timestamp("2020-01-02 03:00"), float("inf")]},
        pd.DataFrame({"well_id": pd.Categorical(["01", "02"]), "level_m": [1.0, np.nan]}),
        pd.Series([1.0, 2, 3], DAYS, name="head"),
        DAYS,
        pd.MultiIndex.from_tuples([(1.0, 2.0)], names=["lat", "lon"]),
        RAIN.rain_mm,
        Rainfall.of(RAIN),
        Box(Box(1)),
    ],
)
def test_what_is_saved_comes_back(content, tmp_path):
    Box(content).save(tmp_path / "box")
    again = Box.load(tmp_path / "box").content
    assert type(again) is type(content)
    if isinstance(content, xr.DataArray | xr.Dataset):
        assert again.identical(content)
    elif hasattr(content, "equals"):
        assert again.equals(content)
    elif isinstance(content, np.ndarray):
        np.testing.assert_array_equal(again, content, strict=True)
    else:
        assert again == content


def test_a_later_format_and_a_strange_file_are_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(stored, "FORMAT_VERSION", 99)
        Box(1).save(tmp_path / "box")
    with pytest.raises(InputError, match="Upgrade phreatic"):
        Box.load(tmp_path / "box")
    (tmp_path / "text").write_text("well_id,level")
    with pytest.raises(InputError, match="cannot be read"):
        Box.load(tmp_path / "text")


def test_a_typed_dataset_must_hold_what_it_declares():
    with pytest.raises(TypeError, match="rain_mm"):
        Rainfall.of(RAIN.rename(rain_mm="snow_mm"))
