"""The choices that interpolation offers. The config reads them here, so this file imports nothing slow."""

from typing import Literal

VariogramModel = Literal["spherical", "exponential", "gaussian", "hole-effect", "linear", "power"]
"""PyKrige's models, under its names."""
