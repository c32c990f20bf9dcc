"""The library's reference page: `python -m phreatic.api.reference > docs/api.md`."""

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from itertools import pairwise
from typing import Any

import phreatic
from phreatic.files.stored import Stored

_INTRODUCTION = """\
# Library reference

<!-- Generated from the docstrings: python -m phreatic.api.reference > docs/api.md -->

[From a notebook](library.md) shows these names at work.
The public ones come first, each under `phreatic.`, and then the types that they return."""


def reference_page() -> str:
    public = [getattr(phreatic, name) for name in phreatic.__all__]
    described = list(public)
    for thing in described:  # grows as returned types are found
        for function in _methods(thing).values() if inspect.isclass(thing) else [thing]:
            kind = getattr(function, "__annotations__", {}).get("return")
            if inspect.isclass(kind) and issubclass(kind, Stored) and kind not in described:
                described.append(kind)
    return "\n\n".join([_INTRODUCTION, *(part for thing in described for part in _describe(thing))]) + "\n"


def _describe(thing: Any) -> Iterator[str]:
    yield f"## {thing.__name__}"
    if not is_dataclass(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
        yield f"`{thing.__name__}{_arguments(thing)}`"
    yield inspect.getdoc(thing) or ""
    if inspect.isclass(thing):
        members = _documented_fields(thing) | {
            name + (_arguments(method) if callable(method) else ""): inspect.getdoc(method) or ""
            for name, method in _methods(thing).items()
        }
        if rows := [f"| `{name}` | {' '.join(text.split())} |" for name, text in members.items() if text]:
            yield "\n".join(["| Member | Meaning |", "| --- | --- |", *rows])


def _methods(kind: type) -> dict[str, Any]:
    ours = (base for base in reversed(kind.__mro__) if base.__module__.startswith("phreatic"))
    members = {name: getattr(kind, name) for base in ours for name in vars(base) if not name.startswith("_")}
    return {
        name: one
        for name, one in members.items()
        if callable(one) or inspect.ismethoddescriptor(one) or inspect.isdatadescriptor(one)
    }


def _arguments(function: Any) -> str:
    """Names and defaults, without the types."""
    given = inspect.signature(function).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in given if one.name != "self"]
    return re.sub("'", '"', str(inspect.Signature(plain)))


def _documented_fields(kind: type) -> dict[str, str]:
    """A field's docstring exists only in the source."""
    names = {field.name for field in fields(kind)} if is_dataclass(kind) else set()
    documented = {}
    for field, text in pairwise(ast.parse(inspect.getsource(kind)).body[0].body):  # type: ignore[attr-defined]
        match field, text:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(words))) if (
                name in names
            ):
                documented[name] = words
    return documented


if __name__ == "__main__":
    print(reference_page(), end="")
