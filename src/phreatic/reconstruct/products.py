"""The published levels: the grid, the wells' table and the regional series, with how far to trust them."""

import calendar

import numpy as np
import pandas as pd
import xarray as xr

from phreatic.arrays import mean_over_time
from phreatic.evaluation.areas import area_masks, area_means, area_weights_km2
from phreatic.reconstruct.comparison import WELL_READ, whole_years_before
from phreatic.reconstruct.selection import is_climatology
from phreatic.reconstruct.validation import AT_WELLS, IN_PIXELS, UNSEEN

# A year counts as tested with this many readings.
MIN_TESTED_READINGS = 20


def validated_months(years: np.ndarray, by_year: pd.DataFrame) -> np.ndarray:
    """Whether months that lie `years` from training are within the reach of a test."""
    tested = by_year[by_year["readings"] >= MIN_TESTED_READINGS]
    distance = tested["years_before_training"].to_numpy()
    # Hiding the earliest months tests the model's reach in time, which holds in both directions.
    hidden = distance[tested["test"].isin([AT_WELLS, IN_PIXELS]).to_numpy()].max(initial=0)
    whole_years = whole_years_before(years)
    return (np.abs(whole_years) <= hidden) | np.isin(whole_years, distance)


def verdict(scores: pd.DataFrame, selected: str) -> str:
    """What validation found, in plain words."""
    if is_climatology(selected):
        return (
            "No model beat climatology at hidden readings. These levels are only the mean seasonal cycle: "
            "they say nothing about any one year, or about trends."
        )
    rows = scores[scores["selected"] & (scores["area"] == "region")].set_index("test")
    places = {
        IN_PIXELS: "in hidden months at known wells",
        UNSEEN: "at wells hidden altogether",
        "retrieval": "at readings of the retrieval period",
    }
    findings = [
        f"{abs(skill):.0%} {'lower' if skill > 0 else 'HIGHER'} {place}"
        for test, place in places.items()
        if np.isfinite(skill := rows["skill"].get(test, np.nan))
    ]
    opening = "Against each well's own climatology, the map's squared error at the median well was"
    return f"{opening} {', '.join(findings)}."


def unread_seasons(season_read: xr.DataArray) -> str:
    """What the verdict must add where wells are read in only some months of the year."""
    unread = np.unique(season_read.time.dt.month[~season_read])
    names = ", ".join(calendar.month_abbr[month] for month in unread)
    return f" Few or no wells were read in {names}: those months are untested." if names else ""


def levels_dataset(answer: xr.Dataset, extrapolated: xr.DataArray, validated: np.ndarray) -> xr.Dataset:
    anomaly_m, half_width_m = answer["level_anomaly"], answer["half_width_m"]
    bound = "bound of the 90% interval for a well in the pixel"
    described = {
        "level_anomaly": (anomaly_m, "m", "groundwater level less its training-period mean; up is positive"),
        "level_anomaly_lower": (anomaly_m - half_width_m, "m", f"lower {bound}"),
        "level_anomaly_upper": (anomaly_m + half_width_m, "m", f"upper {bound}"),
        "extrapolated": (
            extrapolated & anomaly_m.notnull(),
            "1",
            "a predictor lies outside its training range",
        ),
        "validated": (answer["years"].copy(data=validated), "1", "a test reaches this far from training"),
        "season_read": (answer["season_read"], "1", "wells were read in this calendar month in training"),
    }
    return answer[["trend_model_sd", "trend_shared_sd", "skill", "well_distance_km"]].assign(
        {
            name: field.assign_attrs(units=units, long_name=text)
            for name, (field, units, text) in described.items()
        }
    )


def well_levels(answer: xr.Dataset, level_m: xr.DataArray, fits: xr.Dataset) -> xr.Dataset:
    """Each well's estimates beside its readings, with head and depth where the well's data allow."""
    anomaly_m = answer["well_anomaly_m"]
    datum_m = (fits["level_m"].reset_coords(drop=True) - anomaly_m).mean("time")
    level_m = level_m.reindex(time=answer.time)
    is_head, elevation_m = fits["measure"].variable == "head", fits["elevation_m"].variable
    estimate_m = anomaly_m + datum_m
    return xr.Dataset(
        {
            "anomaly_m": anomaly_m,
            "lower_m": anomaly_m - answer["well_half_width_m"],
            "upper_m": anomaly_m + answer["well_half_width_m"],
            "observed_m": level_m - datum_m,
            "head_m": estimate_m.where(is_head, estimate_m + elevation_m),
            "depth_m": (elevation_m - estimate_m).where(is_head, -estimate_m),
        }
    )


def well_table(wells: xr.Dataset) -> pd.DataFrame:
    months = wells.indexes["time"].strftime("%Y-%m")
    table = wells.assign_coords(time=months).to_dataframe(["well", "time"])
    return table.rename_axis(["well_id", "month"]).reset_index()


def level_series(
    anomaly_m: xr.DataArray, wells: xr.Dataset, fits: xr.Dataset, region: xr.Dataset
) -> pd.DataFrame:
    """Area-weighted means of the map, beside the mean of the wells in the months when enough were read."""
    means_m = area_means(anomaly_m.values, area_weights_km2(region))
    tables = []
    for (name, members), mean_m in zip(wells_by_area(fits, region).items(), means_m.T, strict=True):
        observed_m, estimate_m = (wells[key].values[:, members].T for key in ("observed_m", "anomaly_m"))
        read = np.isfinite(observed_m)
        counted = read & (read.sum(axis=0) >= WELL_READ * members.sum())
        series = {
            "month": anomaly_m.indexes["time"].strftime("%Y-%m"),
            "anomaly_m": mean_m,
            "wells_m": mean_over_time(np.where(counted, observed_m, np.nan)),
            "estimate_at_wells_m": mean_over_time(np.where(counted, estimate_m, np.nan)),
            "wells": read.sum(axis=0),
        }
        tables.append(pd.DataFrame({"area": name} | series))
    return pd.concat(tables)


def wells_by_area(fits: xr.Dataset, region: xr.Dataset) -> dict[str, np.ndarray]:
    """The wells of the whole region, its rim included, then of each zone."""
    masks = {
        name: mask[fits["row"].values, fits["column"].values] for name, mask in area_masks(region).items()
    }
    return masks | {"region": np.ones(fits.sizes["well"], dtype=bool)}
