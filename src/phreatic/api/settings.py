"""A call's keywords, checked as a section of the config is."""

from typing import Any, TypeVar

from pydantic import ValidationError

from phreatic.config.base import Section
from phreatic.config.messages import explain
from phreatic.errors import InputError

S = TypeVar("S", bound=Section)


def checked(section: type[S], settings: dict[str, Any]) -> S:
    try:
        return section.model_validate(settings)
    except ValidationError as error:
        raise InputError(explain(error, "The settings need mending:")) from None
