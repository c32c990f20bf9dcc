"""Figures, GIS files and the report page."""
