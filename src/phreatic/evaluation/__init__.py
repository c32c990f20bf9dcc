"""Splits, scores, intervals, tests and trends."""
