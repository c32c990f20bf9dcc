"""Opening whatever was saved."""

from pathlib import Path
from typing import Any

import phreatic
from phreatic.files.stored import Stored


def load(path: str | Path) -> Any:
    """The model, record or result that its `save` wrote to `path`."""
    for name in phreatic.__all__:  # a class can be loaded once its module has been imported
        getattr(phreatic, name)
    return Stored.load(path)
