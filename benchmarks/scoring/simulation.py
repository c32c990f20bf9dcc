"""The tables on simulated heads, filled records and the seasonal outlook."""

import numpy as np
import pandas as pd
import xarray as xr

from scoring.cases import joined, read_table, shown

CASES = ["swiss-simulate", "dutch-simulate", "bangkok-simulate", "basel-gaps"]
VARIABLES = {"later": "head", "gaps": "filled"}


def simulation(cases):
    for name in CASES:
        results = cases.results(name, "simulate")
        heads = xr.load_dataset(results / "simulate/heads.nc").set_xindex("well_id")
        given = read_table(cases.results(name, "wells") / "wells/readings.csv")
        usual_m = given.groupby(["well_id", given["date"].str[5:7]])["level_m"].mean()
        for part, rows in cases.truth(name, "readings.csv").groupby("part"):
            well, read_m = rows["well_id"], rows["level"]
            at = heads.isel(
                well=xr.DataArray(heads.indexes["well_id"].get_indexer(well), dims="reading"),
                time=xr.DataArray(
                    heads.indexes["time"].get_indexer(pd.to_datetime(rows["date"]), "nearest"), dims="reading"
                ),
            )
            ours_m, lower_m, upper_m = (at[VARIABLES[part] + end].values for end in ("", "_lower", "_upper"))
            climatology_m = usual_m.reindex(zip(well, rows["date"].str[5:7], strict=True)).to_numpy()
            row = {"Case": f"`{name}`", "Readings": part, "Wells": well.nunique()}
            mse = {}
            for label, estimate_m in {"phreatic": ours_m, "Climatology": climatology_m}.items():
                mse[label] = ((estimate_m - read_m) ** 2).groupby(well).mean()
                nse = 1 - mse[label] / read_m.groupby(well).var(ddof=0)
                row[label] = f"{shown(nse.median())} / {np.sqrt(mse[label]).median():.3f}"
            yield row | {
                "Wells worse than climatology": (mse["phreatic"] > mse["Climatology"]).sum(),
                "Coverage": shown(read_m.between(lower_m, upper_m).groupby(well).mean().mean(), ".0%"),
            }


def outlook(cases):
    for name in CASES[:2]:
        folder = cases.results(name, "simulate") / "simulate"
        for row in (
            read_table(folder / "outlook_scores.csv").query("months_ahead in (1, 2, 3, 6)").itertuples()
        ):
            yield {
                "Case": f"`{name}`" * (row.months_ahead == 1),
                "Months ahead": row.months_ahead,
                "Outlook / damped persistence / climatology": joined(
                    [row.outlook_crps_m, row.persistence_crps_m, row.climatology_crps_m], ".3f"
                ),
                "Coverage": shown(row.coverage, ".0%"),
                "Below its 20th percentile": shown(row.below_20th_percentile, ".0%"),
            }


def outlook_chances(cases):
    studies = {
        "Swiss, 2011–2014": cases.results("swiss-simulate", "simulate"),
        "Swiss, 2015–2020": cases.results(
            "swiss-forecast", "simulate", "simulate", simulate={"outlook_months": 6}
        ),
        "Dutch": cases.results("dutch-simulate", "simulate"),
    }
    for label, results in studies.items():
        table = read_table(results / "simulate/outlook_reliability.csv")
        yield {"Wells and years": label} | {
            f"{row.chance:.0%}": f"{row.happened:.0%} of {row.outlooks}"
            for row in table.query("chance in (0, 0.1, 0.2, 0.3, 0.5, 0.8)").itertuples()
        }


TABLES = [simulation, outlook, outlook_chances]
