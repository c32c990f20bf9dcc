"""The files that the first release wrote. It left no receipts, so they are known by their names."""

from pathlib import Path

from phreatic.reruns.receipts import RESULTS

_FIGURES = """ablations attention gap_filling hydrographs level_series level_trends loss_curves model_series
model_skill model_trends predicted_observed r2_maps r2_violins shap skill_by_horizon skill_by_year skill_map
storage_series storage_trends study_area well_graph"""
_NAMES = {
    "": """gapfill_scores.csv level_series.csv levels.nc provenance.json region.geojson region.nc report.html
        scores.csv skill_by_year.csv storage.nc storage_series.csv storage_trends.csv storage_trends.nc
        trends.csv trends.nc well_levels.csv""",
    "demo": """faults.csv gldas.nc grace.nc levels.csv outline.geojson truth.nc weather.csv wells.csv
        zones.geojson""",
    "downloads": "clsm.json csr.json era5_land.json gsfc.json jpl.json noah.json vic.json usgs/*.csv",
    "figures": " ".join(f"{name}.png {name}.pdf" for name in _FIGURES.split()),
    "forecast": """forecast.csv graph.csv hindcast.csv losses.csv scores.csv search.csv shap.csv update.csv
        well_scores.csv wells.csv models/*/hindcast.csv models/*/weights.safetensors""",
    "gis": "gws_trend.tif level_trend.tif skill.tif tws_trend.tif wells.gpkg",
    "interpolation": "idw.nc kriging.nc scores.csv",
    "models/*/*": "attention.nc fits.nc levels.nc search.csv training.csv weights.nc weights/*-of-*",
    "paper": "pixels.nc scores.csv series.csv tests.csv",
    "wells": "quality.csv readings.csv scores.csv sites.csv",
    "work": """answer.nc drivers.nc fits.nc monthly.nc months.nc predictors.nc readings.parquet validation.nc
        weather.parquet weekly.nc at_wells/*/*.nc decisions/*.parquet forecast/record.nc forecast/*/changes.nc
        forecast/*/*.parquet grace/*.nc land/*.nc networks/*/*/* targets/*.nc""",
}


def first_release_results() -> list[str]:
    """Those of its names that are on disk."""
    patterns = (str(Path(folder, name)) for folder, names in _NAMES.items() for name in names.split())
    return [str(path) for pattern in patterns for path in Path(RESULTS).glob(pattern)]


def first_release_logs() -> list[str]:
    return [
        str(path)
        for pattern in ("logs/**/*.log", "benchmarks/**/*.tsv")
        for path in Path(RESULTS).glob(pattern)
    ]
