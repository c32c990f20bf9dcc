"""The baselines and the default models, and what every model offers."""
