"""What every section of the config shares."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

DEMO_FOLDER = "results/demo"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(_as_list), Field(min_length=1)]


class TableLayout(Section):
    date_format: str | None = None
    """Such as `"%d/%m/%Y"`. Needed only where day and month cannot be told apart."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only where every number could be read both ways, as `1,234` can."""
    encoding: str = "utf-8"
    """Of text files, such as `cp1252`, `gb18030` or `utf-16`."""
