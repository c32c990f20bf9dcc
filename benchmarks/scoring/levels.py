"""The tables on reconstructed levels, their trends, and the steps before them."""

from phreatic.config.network import NETWORKS
from scoring.cases import joined, read_table, shown
from scoring.retrieval import readings, score, with_pixels, with_wells

CASES = ["ganga", "ganga-long", "ganga-mixed", "chile", "chile-mixed", "beryl-short", "swiss-reconstruct"]
BASELINES = {
    "climatology": "climatology",
    "straight_line": "straight lines",
    "regression": "regression on storage",
}
SMALL_NETWORKS = {"dim": 16, "layers": 1, "heads": 2, "ratio": 4, "lstm_dim": 16, "lstm_layers": 1}
SHORT_TRAINING = {"epochs": 60, "patience": 20, "learning_rate": 0.005}


def reconstruction(cases):
    for name in CASES:
        results, given = cases.results(name, "reconstruct"), readings(cases, name)
        estimates = {
            "each well's own": with_wells(given, results),
            "map": with_pixels(given, results / "levels.nc"),
        }
        if len(withheld := readings(cases, name, given=False)):
            estimates["map, at withheld wells"] = with_pixels(withheld, results / "levels.nc")
        for model, label in BASELINES.items():
            estimates[f"map of {label}"] = with_pixels(given, results / f"models/kriging/{model}/levels.nc")
        for row, (label, rows) in enumerate(estimates.items()):
            figures = score(rows)
            yield {
                "Case": "" if row else f"`{name}`",
                "Estimate": label,
                "Wells": shown(figures["wells"], ".0f"),
                "Median NSE": shown(figures["nse"]),
                "Skill": shown(figures["skill"]),
                "Wells worse than the baseline": shown(figures["worse"], ".0%"),
                "Regional RMSE (m)": shown(figures["region_rmse_m"]),
                "Trend correlation": "" if label == "map of climatology" else shown(figures["trend_r"]),
                "Coverage": shown(figures.get("coverage"), ".0%"),
                "Width (m)": shown(figures.get("width_m"), ".1f"),
            }


def validation(cases):
    for name in CASES:
        scores = read_table(cases.results(name, "reconstruct") / "scores.csv")
        tests = scores.query("selected and area == 'region'").set_index("test")
        yield {"Case": f"`{name}`"} | {
            f"`{test}`": "{skill:z.2f} ({share_worse_than_climatology:.0%})".format(**tests.loc[test])
            for test in ("hidden_months", "hidden_wells", "hidden_early_years")
        }


def level_trends(cases):
    for name in ["beryl", *CASES]:
        trends = read_table(cases.results(name, "reconstruct") / "trends.csv").query("area == 'region'")
        rates = trends.set_index("quantity").filter(like="_mm_per_month") * 12 / 1000
        row = {"Case": f"`{name}`"}
        for quantity, label in {"measured_level": "From the readings", "level": "From the model"}.items():
            rate = rates.loc[quantity].dropna() if quantity in rates.index else []
            words = "{trend_mm_per_month:z.2f} ({lower_mm_per_month:z.2f} to {upper_mm_per_month:z.2f})"
            row[label] = words.format(**rate) if len(rate) else "none"
            period = trends[trends["quantity"] == quantity][["first_month", "last_month"]].dropna()
            row[label] += "".join(
                f", {first[:4]}–{last[:4]}" for first, last in period.to_numpy() if len(rate)
            )
        yield row


def networks(cases):
    given, columns = readings(cases, "ganga"), {}
    for label, predictors in {
        "Default predictors": {},
        "`predictors: [gws]`": {"predictors": ["gws"]},
    }.items():
        settings = {"models": ["pooled", *NETWORKS], "interpolation": ["kriging"]} | predictors
        settings["network"] = SMALL_NETWORKS | SHORT_TRAINING
        variant = "networks-gws" if predictors else "networks"
        columns[label] = cases.results("ganga", "reconstruct", variant, reconstruct=settings)
    for model in [*NETWORKS, "pooled"]:
        row = {"Model": f"`{model}`"}
        for label, results in columns.items():
            figures = score(with_pixels(given, results / f"models/kriging/{model}/levels.nc"))
            row[label] = joined(figures[["nse", "skill", "region_rmse_m"]])
        yield row


def interpolation(cases):
    for name in ("ganga", "chile", "swiss-reconstruct"):
        scores = read_table(cases.results(name, "reconstruct") / "interpolation/scores.csv")
        yield {"Case": f"`{name}`"} | {
            f"`{row.interpolation}`": joined([row.rmse_m, row.median_nse, row.skill])
            for row in scores.itertuples()
        }


def gap_filling(cases):
    for name in ("yellow-river", "ganga", "swiss-reconstruct"):
        scores = read_table(cases.results(name, "storage") / "gapfill_scores.csv").query(
            "gap_months in (1, 11)"
        )
        yield {"Case": f"`{name}`"} | {
            f"`{method}`": joined(rmse_mm, ".1f")
            for method, rmse_mm in scores.groupby("method", sort=False)["rmse_mm"]
        }


TABLES = [reconstruction, validation, level_trends, networks, interpolation, gap_filling]
