"""One row for each well: where it is, where it stands, and how well each job did there."""

from typing import Any

import numpy as np
import pandas as pd

from phreatic.arrays import day_numbers
from phreatic.longitudes import contiguous
from phreatic.report.page.classes import classes_of_wells
from phreatic.report.page.packing import plain
from phreatic.report.page.results import Results, Simulation, Wells
from phreatic.report.page.trust import FAIR, GOOD, grade_of

SITE = ["well_id", "lon", "lat", "elevation_m", "aquifer", "measure"]


def register(results: Results, wells: Wells) -> pd.DataFrame:
    """By id. A level is a head where `measure` says so, and otherwise minus the depth."""
    sites = wells.sites[SITE]
    if results.water_table and wells.unread_sites is not None:
        sites = pd.concat([sites, _unread_sites(wells.unread_sites, results.water_table.sites)])
    table = sites.drop_duplicates("well_id").set_index("well_id")
    if outlines := results.outlines:
        table["lon"] = outlines.near(table["lon"])
        for zone in reversed(outlines.zone_centres):
            table.loc[outlines.holds(zone, table["lon"], table["lat"]), "zone"] = zone
    else:
        table["lon"] = contiguous(table["lon"])
    parts = [_readings(wells), pd.DataFrame(classes_of_wells(results))]
    if wells.trends is not None:
        names = {f"{x}_m_per_year": f"trend_{x}".removesuffix("_trend") for x in ("trend", "lower", "upper")}
        parts.append(wells.trends.set_index("well_id")[list(names)].rename(columns=names))
    if results.reconstruction:
        parts.append(_scores(results.reconstruction.wells, "reconstruction"))
    if forecast := results.forecast:
        parts.append(forecast.by_well[["verdict", "shortfall_m", "low_from"]])
        parts.append(forecast.latest.groupby("well_id")["date"].last().to_frame("forecast_to"))
        weeks = forecast.well_scores["horizon"]
        for name, week in (("first_week", weeks.min()), ("last_week", weeks.max())):
            parts.append(_scores(forecast.well_scores[weeks == week], name).assign(**{name: week}))
    if results.simulation:
        parts += _simulation(results.simulation)
    return pd.concat([table, *(part.reindex(table.index) for part in parts)], axis=1)


def _unread_sites(sites: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """Such a site has the measure and the ground that the water table could give it."""
    last = estimates.drop_duplicates("well_id", keep="last").set_index("well_id").reindex(sites["well_id"])
    return sites[SITE].assign(
        measure=np.where(last["head_m"].notna(), "head", "depth"),
        elevation_m=(last["head_m"] + last["depth_m"]).to_numpy(),
    )


def _readings(wells: Wells) -> pd.DataFrame:
    readings = wells.readings.assign(day=day_numbers(wells.readings["date"]))
    days = readings.groupby("well_id", observed=True)["day"]
    table = days.agg(readings="size", first_day="min", last_day="max")
    table["last_level_m"] = readings["level_m"].loc[days.idxmax()].to_numpy()
    table.index = table.index.astype("str")
    set_aside = wells.quality[wells.quality["action"] == "set_aside"]
    return table.assign(set_aside=set_aside.groupby("well_id")["readings"].sum())


def _scores(scores: pd.DataFrame, job: str) -> pd.DataFrame:
    own = scores.set_index("well_id")[["skill", "rmse_m", "coverage"]]
    return own.assign(grade=grade_of(own["skill"], own["coverage"])).add_prefix(f"{job}_")


def _simulation(simulation: Simulation) -> list[pd.DataFrame]:
    scores = _scores(simulation.scores, "simulation")
    scores["simulation_status"] = simulation.scores["status"].to_numpy()
    # A well that the drivers do not explain may still beat its usual level, by luck or by its season.
    lucky = (scores["simulation_status"] != "explained") & (scores["simulation_grade"] == GOOD)
    scores.loc[lucky, "simulation_grade"] = FAIR
    status, outlook = simulation.status.set_index("well_id"), simulation.last_outlook.set_index("well_id")
    pumped = simulation.attribution.dropna(subset="mean_m").groupby("well_id")["mean_m"].sum()
    return [
        scores,
        status[["date", "percentile", "years"]].add_prefix("status_"),
        simulation.simulated_days.to_frame("status_simulated_days"),
        outlook[["month", "chance_below_usual"]].add_prefix("outlook_"),
        pumped.to_frame("pumping_m"),
    ]


def register_data(table: pd.DataFrame) -> dict[str, list[Any]]:
    """By column, for JSON."""
    columns: dict[str, list[Any]] = {"id": table.index.tolist()}
    for name, values in table.items():
        if values.dtype.kind in "fiu":
            columns[str(name)] = plain(values, 6 if name in ("lon", "lat") or "trend" in str(name) else 3)
        else:
            columns[str(name)] = values.astype(object).where(values.notna(), None).tolist()
    return columns
