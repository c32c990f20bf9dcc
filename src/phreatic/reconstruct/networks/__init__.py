"""The Yellow River paper's networks, one for each pixel."""
