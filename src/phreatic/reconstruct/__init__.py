"""Monthly levels for the years before the wells: predictors, models and selection."""
