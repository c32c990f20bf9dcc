"""Well records: reading, quality control and resampling."""
