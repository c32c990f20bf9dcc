"""Arrays made small enough to travel inside a page. script/data.js unpacks them."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MAX_COUNT = 2**29

Packed = dict[str, Any]


def pack(values: ArrayLike, step: float) -> Packed:
    """`values` in whole multiples of `step`. They shrink best where each is near the one before it.

    A code is 0 for a missing value. Otherwise it is 1 more than the change since the last known value, with
    the sign in the lowest bit. The codes' lowest bytes come first, then their second bytes, and so on.
    """
    values = np.asarray(values, float).ravel()
    known = np.isfinite(values)
    step = max(step, np.abs(values[known]).max(initial=0) / MAX_COUNT)
    change = np.diff(np.round(values[known] / step).astype("int64"), prepend=0)
    codes = np.zeros(len(values), "<u4")
    codes[known] = 2 * np.abs(change) + (change < 0) + 1
    planes = codes.view("u1").reshape(-1, 4).T[: max(1, (int(codes.max(initial=0)).bit_length() + 7) // 8)]
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)
    packed = deflate.compress(planes.tobytes()) + deflate.flush()
    return {"step": step, "length": len(values), "packed": base64.b64encode(packed).decode()}


def pack_estimate(step: float, value: ArrayLike, lower: Any = None, upper: Any = None) -> dict[str, Packed]:
    """The bounds go as their distances `below` and `above` the value, which change less than they do."""
    rounded = np.round(np.asarray(value, float) / step) * step
    packed = {"value": pack(rounded, step)}
    if lower is not None:
        packed |= {
            "below": pack(rounded - np.asarray(lower), step),
            "above": pack(np.asarray(upper) - rounded, step),
        }
    return packed


def plain(values: ArrayLike, decimals: int) -> list[float | None]:
    """A short list for JSON, which has no NaN."""
    return [None if x != x else x for x in (np.asarray(values, float).round(decimals) + 0.0).tolist()]
