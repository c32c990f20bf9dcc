"""Saved models: arrays in a safetensors file, with text in its header. Loading runs no code."""

import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from phreatic.errors import InputError
from phreatic.forecast.forecaster import Weights

FORMAT_VERSION = 1


def save_weights(weights: Weights, path: str | Path) -> None:
    text = {name: values.tolist() for name, values in weights.items() if values.dtype.kind == "U"}
    numbers = {name: np.asarray(values, order="C") for name, values in weights.items() if name not in text}
    Path(path).write_bytes(
        save(numbers, {"phreatic": json.dumps({"format_version": FORMAT_VERSION, "text": text})})
    )


def load_weights(path: str | Path) -> Weights:
    remedy = "Train the models with the forecast target."
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get("phreatic", "{}"))
            numbers = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: no saved model can be read ({error}). {remedy}") from error
    if header.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path}: saved in format {header.get('format_version')}, not {FORMAT_VERSION}. {remedy}"
        )
    return numbers | {name: np.array(values, dtype=str) for name, values in header["text"].items()}
