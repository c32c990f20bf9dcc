"""What one input of the models is."""

from dataclasses import dataclass
from enum import StrEnum, auto

from phreatic.files.stored import Stored


class Kind(StrEnum):
    """Models choose and penalise features by their kind."""

    CHANGE = auto()
    """The well's own latest changes."""
    DEPARTURE = auto()
    """Its head against the level that it returns to."""
    LEVEL = auto()
    """Its head against other summaries of its past."""
    NEIGHBOURS = auto()
    YEARLY_SEASON = auto()
    HALF_YEARLY_SEASON = auto()
    RECENT_WATER = auto()
    """Rain, recharge, pumping or river stage in the last week."""
    EARLIER_WATER = auto()
    """The same before that, and the water held in snow and soil."""
    WARMTH = auto()
    """Temperature and evaporation."""
    BEHAVIOUR = auto()
    """How quickly and how unevenly the well moves."""
    SITE = auto()


@dataclass(frozen=True)
class Feature(Stored):
    driver: str
    """The quantity that it describes, such as precipitation. Explanations are grouped by this."""
    detail: str
    kind: Kind
    slow: bool = False
    """It changes so slowly that a flexible model could tell the date from it, and recite what followed."""
    in_sequence: bool = False
    """The networks see its whole last year."""
    variable: str | None = None
    """The variable of the weather without which it is only a guess."""

    def __str__(self) -> str:
        return f"{self.driver}: {self.detail}"
