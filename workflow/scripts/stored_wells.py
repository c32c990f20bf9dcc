"""The wells as `read_wells` left them, for a rule whose inputs include `**WELL_FILES`."""

from dataclasses import fields
from typing import Any

from phreatic.files.tables import read_table
from phreatic.wells.observations import Wells


def load_wells(inputs: Any) -> Wells:
    return Wells(**{field.name: read_table(inputs[field.name]) for field in fields(Wells)})
