"""What every section of the config shares."""

import codecs
import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

DEMO_FOLDER = "results/demo"
IS_INPUT = "names an input file"


def manifest_path(source: str) -> str:
    """The file that lists a download's files in the cache."""
    return f"results/downloads/{source}.json"


def parts(annotation: Any) -> Iterator[Any]:
    """A type and all that it is made of."""
    yield annotation
    for part in get_args(annotation):
        yield from parts(part)


def choices(annotation: Any) -> list[Any]:
    """The values that the literals in a type allow."""
    return [value for part in parts(annotation) if get_origin(part) is Literal for value in get_args(part)]


def _spelled(word: Any) -> str:
    return str(word).strip().lower().replace("-", "_").replace(" ", "_")


def _as_chosen(value: Any, allowed: list[Any]) -> Any:
    """`value` with each of the `allowed` words respelled as the schema has it."""
    if isinstance(value, dict):
        return {_as_chosen(key, allowed): item for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_chosen(item, allowed) for item in value]
    return next(
        (word for word in allowed if isinstance(value, str) and _spelled(word) == _spelled(value)), value
    )


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        """Take keys and choices in any case. A blank key has its default, unless null is a choice."""
        if not isinstance(given, dict):
            return given
        settings = {}
        for typed, value in given.items():
            key = _spelled(typed)
            if key not in cls.model_fields:
                near = get_close_matches(key, cls.model_fields, 1)
                hint = (
                    f"did you mean {near[0]}?" if near else f"the keys here are {', '.join(cls.model_fields)}"
                )
                raise ValueError(f"unknown key {typed}; {hint}")
            if key in settings:
                raise ValueError(f"{key} is given twice; keep one")
            annotation = cls.model_fields[key].annotation
            if value is not None or type(None) in get_args(annotation):
                settings[key] = _as_chosen(value, choices(annotation))
        return settings


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _once_each(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _month(value: Any) -> str:
    # YAML turns an unquoted 2015.10 into the number 2015.1, which cannot be told from January.
    found = not isinstance(value, float) and re.fullmatch(
        r"(\d{4})[-/.](\d\d?)([-/.]\d\d?)?", str(value).strip()
    )
    if not found or not 1 <= int(found[2]) <= 12:
        raise ValueError(f"{value} is not a month; write it as YYYY-MM")
    return f"{found[1]}-{int(found[2]):02d}"


def _in_order(period: tuple[str, str]) -> tuple[str, str]:
    if period[0] > period[1]:
        raise ValueError(f"{period[0]} is after {period[1]}; give the first month, then the last")
    return period


def _list_of_periods(value: Any) -> Any:
    return (
        [value]
        if isinstance(value, list | tuple) and value and not isinstance(value[0], list | tuple)
        else value
    )


def _path_as_text(value: Any) -> Any:
    return str(value) if isinstance(value, PurePath) else value


Month = Annotated[str, BeforeValidator(_month)]
Period = Annotated[tuple[Month, Month], AfterValidator(_in_order)]
Periods = Annotated[list[Period], BeforeValidator(_list_of_periods)]
T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(as_list), Field(min_length=1), AfterValidator(_once_each)]
InputPath = Annotated[str, Field(min_length=1), BeforeValidator(_path_as_text), IS_INPUT]
"""Loading a study checks that it exists. In a list, a folder or a pattern stands for its files."""


DateColumn = Literal["date", "time", "minute", "year", "month", "day", "day_of_year"]


class TableLayout(Section):
    date_format: str | None = None
    """Such as `"%d/%m/%Y"`. Needed only where day and month cannot be told apart."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only where every number could be read both ways, as `1,234` can."""
    missing: Annotated[list[float], BeforeValidator(as_list)] = []
    """Numbers that mean no value, besides the usual ones such as -9999."""
    encoding: str = "utf-8"
    """Of text files, such as `cp1252`, `gb18030` or `utf-16`."""

    @field_validator("date_format")
    @classmethod
    def _is_format(cls, text: str | None) -> str | None:
        fields = "".join(re.findall("%(.)", text or ""))
        usable = re.fullmatch("(?=.*[Yy])(?=.*[mbBj])[YymbBdjaAHIpMSfz]+", fields)
        if text is not None and not (usable and len(set(fields)) == len(fields) == text.count("%")):
            raise ValueError(f'{text} is not a date format; write it like "%d/%m/%Y", in quotes')
        return text

    @field_validator("encoding")
    @classmethod
    def _is_encoding(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError(
                f"{name} is not an encoding; give one such as utf-8, cp1252 or gb18030"
            ) from None
