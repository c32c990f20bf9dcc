"""Arrays made small enough to travel inside a page. page.js unpacks them."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MISSING = np.iinfo(np.int16).min
STEPS = np.iinfo(np.int16).max


def pack(values: ArrayLike, step: float) -> dict[str, Any]:
    """`values` in whole multiples of `step`, or of a coarser step where 16 bits need it."""
    values = np.asarray(values, float)
    known = np.isfinite(values)
    step = max(step, np.abs(values[known]).max(initial=0) / STEPS)
    counts = np.where(known, np.round(values / step), MISSING).astype("<i2")
    return {"step": step, "packed": base64.b64encode(zlib.compress(counts.tobytes(), 1)).decode()}
