"""What is wrong with a config, in its writer's terms."""

import re
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError


def explain(error: ValidationError, title: str = "The config needs mending:") -> str:
    lines = dict.fromkeys(_line(problem) for problem in error.errors(include_url=False))
    return "\n  ".join([title, *lines])


def _line(problem: Any) -> str:
    kind, given, place = problem["type"], problem["input"], problem["loc"]
    if place[-1:] == ("[key]",):
        place = place[:-2]
    key = ".".join(part for part in place if isinstance(part, str) and "[" not in part)
    if kind == "value_error":
        text = str(problem["ctx"]["error"])
    elif kind == "missing":
        text = "has too few values" if isinstance(place[-1], int) else "is missing"
    elif kind == "literal_error":
        allowed = re.findall("'(.+?)'", problem["ctx"]["expected"])
        near = get_close_matches(str(given).lower(), allowed, 1, 0.65)
        text = f"{given} is not one of {', '.join(allowed)}" + (f"; did you mean {near[0]}?" if near else "")
    elif kind in ("model_type", "dict_type"):
        text = f"needs keys and values, as in {{key: value}}, not {_shown(given)}"
    elif kind in ("tuple_type", "list_type"):
        text = f"needs a list in square brackets, as in [first, last], not {_shown(given)}"
    elif kind.startswith("date_"):
        text = f"{_shown(given)} is not a day; write it as YYYY-MM-DD"
    else:
        demand = re.sub(
            "^(Input|Value|Tuple|List|String) | after validation.*|, unable.*", "", problem["msg"]
        )
        text = f"{demand}, not {_shown(given)}"
    return f"{key}: {text}" if key else text


def _shown(value: Any) -> str:
    return str(value)[:80] or "nothing"
