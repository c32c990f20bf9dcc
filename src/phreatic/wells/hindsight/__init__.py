"""The screening for every result but forecasts, which judges each reading by the whole record."""
