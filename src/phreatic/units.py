"""Conversions of time and distance that many packages share."""

YEAR_DAYS = 365.25
KM_PER_DEGREE = 111.195
"""Of latitude, and of longitude at the equator."""
