"""How far the published model can be trusted: in words, by well, by pixel and by month."""

import calendar

import numpy as np
import pandas as pd

from phreatic.arrays import month_numbers
from phreatic.interpolation.idw import inverse_distance
from phreatic.interpolation.methods import merge_spots
from phreatic.interpolation.pixels import centres
from phreatic.longitudes import around
from phreatic.reconstruct.holdouts import HIDDEN_MONTHS, RETRIEVAL, Trials, years_from
from phreatic.reconstruct.plan import Plan
from phreatic.reconstruct.step2_wells import network_months
from phreatic.reconstruct.step5_select import SEASONAL, Selection, whole_years_before

# A calendar month with under this share of the fullest one's readings counts as unread.
READ_SHARE = 0.1
# A year counts as tested with this many readings.
MIN_TESTED_READINGS = 20


def verdict(selection: Selection, scores: pd.DataFrame, plan: Plan, trials: Trials) -> str:
    unread = np.unique(plan.time.month[~season_read(plan)])
    names = ", ".join(calendar.month_abbr[month] for month in unread)
    seasons = f" Few or no wells were read in {names}: those months are untested." if names else ""
    if not selection.beats_climatology:
        rest = (
            "In the years without readings, the levels are only the mean seasonal cycle"
            if selection.published.model == SEASONAL
            else "The levels follow the readings, and away from them only their wide intervals can be trusted"
        )
        return f"No model beat climatology at hidden readings. {rest}, so the model gives no trend.{seasons}"
    rows = scores[scores["selected"] & (scores["area"] == "region")].set_index("test")
    places = {
        trials.all_wells.in_pixels: "in months hidden at every well",
        trials.some_wells and trials.some_wells.in_pixels: "in years hidden at half of the wells",
        trials.all_wells.unseen_wells: "at wells hidden altogether",
        trials.retrieval
        and trials.retrieval.in_pixels: "in the retrieval period, fitted without its readings",
    }
    findings = [
        f"{abs(skill):.0%} {'lower' if skill > 0 else 'HIGHER'} {place}"
        for test, place in places.items()
        if np.isfinite(skill := rows["skill"].get(test, np.nan))
    ]
    opening = "Against each well's own climatology, the map's squared error at the median well was"
    return f"{opening} {', '.join(findings)}.{seasons}"


def well_scores(selection: Selection, plan: Plan, trials: Trials) -> pd.DataFrame:
    """The published model's scores at each well, in the months that were hidden at all of them."""
    zone, test = pd.DataFrame(plan.areas).drop(columns="region").astype(bool), trials.all_wells.at_wells
    places = {
        "well_id": plan.wells.well.values,
        "lon": around(plan.wells.well_lon, 0),
        "lat": plan.wells.well_lat.values,
        "zone": zone.idxmax(axis=1).where(zone.any(axis=1)) if zone.size else "",
    }
    scores = trials.all_wells.holdout.score_wells(
        selection.published.estimate_m[test], selection.half_width_m[test]
    )
    return pd.DataFrame(places).join(scores)


def pixel_skill(selection: Selection, plan: Plan, trials: Trials) -> np.ndarray:
    """The skill at each mapped pixel's own wells or, where it has none, at the hidden wells around it."""
    trial, mapped = trials.all_wells, plan.fits.mapped
    estimates_m = (
        selection.published.estimate_m[str(test)] for test in (trial.in_pixels, trial.unseen_wells)
    )
    skills = np.array([trial.holdout.score_wells(part_m)["skill"].clip(lower=-1) for part_m in estimates_m])
    nearby = inverse_distance(*merge_spots(skills, plan.wells.pixel_centres), centres(mapped))
    nearby[np.isnan(skills).all(axis=1)] = np.nan
    return np.where(
        plan.wells.pixels_holding(np.isfinite(skills[0])).values[mapped.values], nearby[0], nearby[1]
    )


def season_read(plan: Plan) -> np.ndarray:
    """For each month estimated, whether wells were read in that calendar month."""
    count = np.bincount(plan.wells.indexes["time"].month, plan.wells.read.sum(axis=1), 13)
    return count[plan.time.month] >= READ_SHARE * count.max()


def validated(plan: Plan, by_year: pd.DataFrame) -> np.ndarray:
    """For each month estimated, whether a test reaches that far from the training period's readings."""
    month = month_numbers(plan.time)
    years = whole_years_before(years_from(plan.fits.month[network_months(plan.fits.read)], month))
    tested = by_year[by_year["readings"] >= MIN_TESTED_READINGS]
    # Hiding the earliest months tests the model's reach in time, which holds in both directions.
    reach = tested.loc[tested["test"] == HIDDEN_MONTHS, "years_before_training"].to_numpy().max(initial=0)
    return (np.abs(years) <= reach) | np.isin(
        years, tested.loc[tested["test"] == RETRIEVAL, "years_before_training"]
    )
