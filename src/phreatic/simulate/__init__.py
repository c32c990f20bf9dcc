"""Heads from weather, pumping and rivers. `chain.py` runs the numbered steps."""
