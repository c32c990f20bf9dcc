"""What a study was made from: each input's name, version, checksum and citation."""

import hashlib
import platform
from collections.abc import Mapping, Sequence
from contextlib import closing
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from phreatic.errors import InputError
from phreatic.sources.catalogue import PENG_CITATION, PRODUCTS
from phreatic.sources.manifest import read_manifest
from phreatic.sources.netcdf_input import NetcdfInput

LIBRARIES = ("phreatic", "snakemake", "numpy", "scipy", "pandas", "xarray", "lightgbm", "torch")
CITATIONS = {"peng": PENG_CITATION, "usgs": PRODUCTS["usgs"].citation, "demo": "synthetic, made by phreatic"}


def provenance(inputs: Sequence[tuple[str, str, str]], config: Mapping[str, Any]) -> dict[str, Any]:
    """`inputs` are (role, source, path), where the path of a cached product is its manifest's."""
    records = []
    for role, source, path in inputs:
        if source in PRODUCTS and path.endswith(".json"):
            files = read_manifest(path)
            described = {"version": PRODUCTS[source].version, "citation": PRODUCTS[source].citation}
            records += [{"role": role, "name": f["name"], "sha256": f["sha256"], **described} for f in files]
        else:
            records += [{"role": role, **_local(file, source)} for file in _with_companions(Path(path))]
    software = {"python": platform.python_version()} | {name: _version(name) for name in LIBRARIES}
    return {"format_version": 1, "inputs": records, "config": config, "software": software}


def _version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:  # a study of storage alone runs without torch
        return "not installed"


def _with_companions(path: Path) -> list[Path]:
    if path.is_dir():
        return [file for file in sorted(path.rglob("*")) if file.is_file()]
    companions = [path.with_suffix(suffix) for suffix in (".dbf", ".prj")] if path.suffix == ".shp" else []
    return [path, *filter(Path.exists, companions)]


def _local(path: Path, source: str) -> dict[str, str]:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    stated = _netcdf_attributes(path) if path.suffix in (".nc", ".nc4") else {}
    credit = "; ".join(stated[key] for key in ("institution", "doi", "references") if key in stated)
    return {
        "name": str(path),
        "sha256": sha256,
        "version": stated.get("title") or stated.get("product_version", "not stated"),
        "citation": CITATIONS.get(source) or credit or "supplied by the user",
    }


def _netcdf_attributes(path: Path) -> dict[str, str]:
    try:
        with closing(NetcdfInput(path)) as file:
            return {name: str(value) for name, value in file.attrs.items()}
    except InputError:
        return {}  # the file's reader reports this, with the remedy
