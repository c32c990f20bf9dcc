"""Tables and rasters of weather into one daily record."""
