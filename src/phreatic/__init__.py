"""Reconstruct and forecast groundwater levels from satellites, land models and wells."""
