"""Scores of reconstructed levels at earlier readings, computed from the result files alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from scoring.cases import Cases, read_table

COLUMNS = {"level_anomaly": "anomaly_m", "level_anomaly_lower": "lower_m", "level_anomaly_upper": "upper_m"}
MIN_SHARE_READ = 0.3  # of the wells, for a month to count in the regional error


def readings(cases: Cases, name: str, given: bool = True) -> pd.DataFrame:
    """Every true reading of the wells that the study was given, or of those withheld from it."""
    rows = cases.truth(name, "levels.csv").merge(cases.truth(name, "wells.csv"))
    for period in ("training", "retrieval"):
        rows[period] = rows["month"].between(*cases.config(name)["reconstruct"][period])
    return rows[rows["given"] == given]


def with_pixels(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    grid = xr.load_dataset(path)
    rows = rows[rows["month"].isin(grid.indexes["time"].strftime("%Y-%m"))]
    where = {"time": pd.to_datetime(rows["month"]), "lat": rows["lat"], "lon": rows["lon"]}
    at = {axis: xr.DataArray(values.to_numpy(), dims="reading") for axis, values in where.items()}
    return rows.assign(
        **{
            column: grid[name].sel(at, method="nearest").values
            for name, column in COLUMNS.items()
            if name in grid
        }
    )


def with_wells(rows: pd.DataFrame, results: Path) -> pd.DataFrame:
    estimates = read_table(results / "well_levels.csv")[["well_id", "month", *COLUMNS.values()]]
    return rows.merge(estimates, how="left")


def score(rows: pd.DataFrame) -> pd.Series:
    """Each well's datum, and the monthly means that are its baseline, come from its training months."""
    asked, well = rows["retrieval"].sum(), rows["well_id"]
    training_m = rows["level_m"].where(rows["training"])
    datum_m = (training_m - rows["anomaly_m"]).groupby(well).transform("mean")
    usual_m = training_m.groupby([well, rows["month"].str[-2:]]).transform("mean")
    usual_m = usual_m.fillna(training_m.groupby(well).transform("mean"))
    rows = rows.assign(read_m=rows["level_m"] - datum_m, baseline_error_m=usual_m - rows["level_m"])
    rows = rows.assign(error_m=rows["anomaly_m"] - rows["read_m"]).dropna(subset="error_m")
    trends = _slopes(rows, "read_m"), _slopes(rows, "anomaly_m")

    scored = rows[rows["retrieval"]]
    squared = (scored[["error_m", "baseline_error_m"]] ** 2).groupby(scored["well_id"]).mean()
    skill = 1 - squared["error_m"] / squared["baseline_error_m"]
    monthly = scored.groupby("month")["error_m"]
    regional_m = monthly.mean()[monthly.size() >= MIN_SHARE_READ * well.nunique()]
    figures = {
        "wells": well.nunique(),
        "answered": len(scored) / asked,
        "nse": (1 - squared["error_m"] / scored.groupby("well_id")["read_m"].var(ddof=0)).median(),
        "skill": skill.median(),
        "worse": (skill < 0).mean(),
        "region_rmse_m": np.sqrt((regional_m**2).mean()),
        "trend_r": trends[0].corr(trends[1], method="spearman"),
    }
    if "lower_m" in scored:
        figures["coverage"] = scored["read_m"].between(scored["lower_m"], scored["upper_m"]).mean()
        figures["width_m"] = (scored["upper_m"] - scored["lower_m"]).median()
    return pd.Series(figures)


def _slopes(rows: pd.DataFrame, column: str) -> pd.Series:
    """Each well's least-squares slope, with every calendar month about its own mean."""
    year = rows["month"].str[:4].astype(int)
    year -= year.groupby([rows["well_id"], rows["month"].str[-2:]]).transform("mean")
    return (year * rows[column]).groupby(rows["well_id"]).sum() / (year**2).groupby(rows["well_id"]).sum()
