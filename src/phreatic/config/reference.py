"""The config's reference page: `python -m phreatic.config.reference > docs/config.md`."""

import json
from collections.abc import Iterator
from typing import Any

from phreatic.config.study import Study

_INTRODUCTION = """\
# Config reference

<!-- Generated from the schema: python -m phreatic.config.reference > docs/config.md -->

A study's settings are in `config/config.yaml`; `--configfile` overlays them. Paths are relative to the
study's folder. Keys and choices may be in any letter case, and an unknown key is refused. Demo and real
sources cannot be mixed. `phreatic check` tests a config and its files."""
_KINDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "`true`, `false`"}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def reference_page() -> str:
    schema = Study.model_json_schema()
    return "\n\n".join([_INTRODUCTION, *_tables(schema, schema["$defs"], "")]) + "\n"


def _tables(section: dict[str, Any], models: dict[str, Any], prefix: str) -> Iterator[str]:
    rows, subsections = ["| Key | Values | Default | Meaning |", "| --- | --- | --- | --- |"], []
    for name, key in section["properties"].items():
        meaning = " ".join(key["description"].split())
        if model := next((option["$ref"] for option in key.get("anyOf", [key]) if "$ref" in option), None):
            subsections += [f"## {prefix}{name}", meaning]
            subsections += _tables(models[model.split("/")[-1]], models, f"{prefix}{name}.")
            continue
        default = "required" if name in section.get("required", []) else _default(key)
        rows.append(f"| `{name}` | {_values(key)} | {default} | {meaning} |")
    yield "\n".join(rows)
    yield from subsections


def _default(key: dict[str, Any]) -> str:
    text = json.dumps(key.get("default"), ensure_ascii=False).replace('"', "")
    return "" if text in ("null", "{}", "[]") else f"`{text}`"


def _values(key: dict[str, Any]) -> str:
    if "anyOf" in key:
        return " or ".join(_values(option) for option in key["anyOf"] if option.get("type") != "null")
    if "enum" in key or "const" in key:
        return ", ".join(f"`{value}`" for value in key.get("enum") or [key["const"]])
    if "prefixItems" in key:
        return f"list of {len(key['prefixItems'])}"
    if key["type"] == "array":
        return f"one or more: {_values(key['items'])}"
    if key["type"] == "object":
        names = key.get("propertyNames", {})
        return f"map from {_values(names) if 'enum' in names else 'a name'}"
    bounds = [f"{sign} {key[bound]}" for bound, sign in _BOUNDS.items() if bound in key]
    return " ".join([_KINDS[key["type"]], " and ".join(bounds)]).strip()


if __name__ == "__main__":
    print(reference_page(), end="")
