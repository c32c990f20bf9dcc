"""Providers' files, brought onto one grid, one calendar and one unit."""
