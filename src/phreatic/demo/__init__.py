"""A synthetic basin with a known water table."""
