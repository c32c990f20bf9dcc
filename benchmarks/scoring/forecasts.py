"""The tables on weekly forecasts, from the workflow's own scores in the test years."""

from scoring.cases import joined, read_table, shown

CASES = ["swiss-forecast", "basel-forecast"]
MODELS = ["blend", "ridge", "shrunk_ridge", "trees", "autoregression", "climatology"]
OF_THE_BLEND = {
    "coverage": "Blend: coverage",
    "share_worse_than_persistence": "Blend: wells worse than persistence",
}
PAPER = {"models": ["stgpm", "gru", "lstm"], "ablations": True, "unseen_wells": 5, "horizon": 1}


def forecasts(cases):
    scores = {
        f"`{name}`": read_table(cases.results(name, "forecast") / "forecast/scores.csv")
        .query("test == 'test' and horizon in (1, 4, 12)")
        .set_index("model")
        for name in CASES
    }
    for model in MODELS:
        yield {"Model": f"`{model}`"} | {
            name: joined(one.loc[model, "skill"]) for name, one in scores.items()
        }
    for column, label in OF_THE_BLEND.items():
        yield {"Model": label} | {
            name: joined(one.loc["blend", column], ".0%") for name, one in scores.items()
        }


def stgpm(cases):
    rows = {}
    for name in CASES:
        scores = read_table(cases.results(name, "forecast", "paper", forecast=PAPER) / "forecast/scores.csv")
        for row in scores.query(
            "test != 'validation' and model not in ('blend', 'climatology')"
        ).itertuples():
            column = f"`{name}`" + ", unseen wells" * (row.test == "unseen_wells")
            cell = f"{shown(row.skill)} / {joined([row.mae_m, row.rmse_m], '.3f')}"
            rows.setdefault(row.model, {"Model": f"`{row.model}`"})[column] = cell
    return list(rows.values())


TABLES = [forecasts, stgpm]
