"""Fitted models and other dataclasses, each as one safetensors file. Loading runs no code from the file.

The file's header holds the object as JSON, in which each array is named and each dataclass is known by
the names of its class and its fields. Those names are therefore part of the released format.
"""

import json
from dataclasses import fields
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from phreatic.errors import InputError
from phreatic.files.fields import Fields

FORMAT_VERSION = 2


class Stored:
    """The base of a dataclass that can be saved. Its fields may hold numbers, text, dates, arrays, pandas
    and xarray objects, other `Stored` objects, and lists, tuples and dicts of all those.
    """

    _kinds: ClassVar[dict[str, type["Stored"]]] = {}

    def __init_subclass__(cls) -> None:
        if (taken := Stored._kinds.get(cls.__name__)) and taken.__module__ != cls.__module__:
            raise TypeError(f"{taken.__module__} already stores a {cls.__name__}")
        Stored._kinds[cls.__name__] = cls

    def save(self, path: str | Path) -> None:
        """Write one file, which `phreatic.load` opens."""
        arrays: dict[str, np.ndarray] = {}
        header = {"format_version": FORMAT_VERSION, "object": _encode(self, arrays)}
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            save_file(arrays, path, {"phreatic": json.dumps(header)})
            # safetensors lets only the owner read, so take the permissions of the folder instead.
            Path(path).chmod(Path(path).parent.stat().st_mode & 0o664)
        except (OSError, SafetensorError) as error:
            raise InputError(f"{path} cannot be written ({error}). Choose another file name.") from error

    @classmethod
    def load(cls, path: str | Path) -> Self:
        tree = _header(path)["object"]
        if not issubclass(Stored._kinds.get(tree["stored"], object), cls):
            raise InputError(f"{path} holds a {tree['stored']}, not a {cls.__name__}. Choose another file.")
        with safe_open(path, "numpy") as file:
            return _decode(tree, file)


def _header(path: str | Path) -> dict[str, Any]:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get("phreatic", "{}"))
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} cannot be read ({error}). Give a file that `save` wrote.") from error
    if header.get("format_version", 0) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {header['format_version']}, but this phreatic reads versions up to "
            f"{FORMAT_VERSION}. Upgrade phreatic."
        )
    if "object" not in header:
        raise InputError(f"{path} holds no whole model or result. Give a file that `save` wrote.")
    return header


def _encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    def put(part: Any) -> Any:
        return _encode(part, arrays)

    match value:
        case Stored():
            parts = {field.name: put(getattr(value, field.name)) for field in fields(value)}  # type: ignore[arg-type]
            return {"stored": type(value).__name__, "fields": parts}
        case np.ndarray() if value.dtype.kind in "OU":
            return {"text": put(value.tolist()), "dtype": value.dtype.kind, "shape": value.shape}
        case np.ndarray():
            name = str(len(arrays))
            arrays[name] = np.asarray(value.view("int64") if value.dtype.kind in "mM" else value, order="C")
            return {"array": name, "dtype": value.dtype.str}
        case np.generic():
            return {"scalar": put(np.asarray(value))}
        case pd.DataFrame():
            return {"table": put(np.frombuffer(value.to_parquet(), "uint8"))}
        case pd.Series():
            return {"series": put(value.to_frame("values")), "name": value.name}
        case pd.Index():
            return {"index": put(pd.DataFrame(index=value, data={"row": False}))}
        case xr.DataArray():
            return {"field": put(value.to_dict(data="array"))}
        case xr.Dataset():
            return {"dataset": put(value.to_dict(data="array")), "kind": type(value).__name__}
        case date():
            return {"day" if type(value) is date else "instant": value.isoformat()}
        case dict():
            return {"dict": [[put(key), put(item)] for key, item in value.items()]}
        case tuple():
            return {"tuple": [put(item) for item in value]}
        case list():
            return [put(item) for item in value]
        case None | str() | int() | float():
            return value
    raise TypeError(f"A {type(value).__name__} cannot be stored")


def _decode(tree: Any, file: Any) -> Any:
    def get(part: Any) -> Any:
        return _decode(part, file)

    match tree:
        case {"stored": kind, "fields": parts}:
            return Stored._kinds[kind](**{name: get(part) for name, part in parts.items()})
        case {"text": items, "dtype": kind, "shape": shape}:
            return np.array(get(items), kind).reshape(shape)
        case {"array": name, "dtype": kind}:
            return file.get_tensor(name).view(kind)
        case {"scalar": array}:
            return get(array)[()]
        case {"table": parquet}:
            return pd.read_parquet(BytesIO(get(parquet)))
        case {"series": table, "name": name}:
            return get(table)["values"].rename(name)
        case {"index": table}:
            return get(table).index
        case {"field": parts}:
            return xr.DataArray.from_dict(get(parts))
        case {"dataset": parts, "kind": kind}:
            dataset = xr.Dataset.from_dict(get(parts))
            return next(
                (typed.of(dataset) for typed in _subclasses(Fields) if typed.__name__ == kind), dataset
            )
        case {"day": text}:
            return date.fromisoformat(text)
        case {"instant": text}:
            return pd.Timestamp(text)
        case {"dict": pairs}:
            return {get(key): get(item) for key, item in pairs}
        case {"tuple": items}:
            return tuple(map(get, items))
        case list():
            return list(map(get, tree))
    return tree


def _subclasses(kind: type[Fields]) -> list[type[Fields]]:
    return [found for child in kind.__subclasses__() for found in (child, *_subclasses(child))]
