"""A study's settings: defaults and validation, one module per section."""
