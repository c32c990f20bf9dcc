"""Default reconstructions of real basins, scored from outside at years that they never saw."""

import json
import subprocess
import sys

import pandas as pd
import pytest

# The least skill and the largest error of the regional mean [m], in each part that the judge scores.
FLOORS = {
    "ganga": {"grid": (0.245, 0.33), "wells": (0.273, 0.33), "grid_unseen": (0.1, 0.5)},
    "ganga-mixed": {"wells": (0.24, 0.16)},
    "chile-mixed": {"grid": (0.25, 1.2), "wells": (0.4, 1.0)},
    "swiss-reconstruct": {"grid": (0.33, 0.25), "wells": (0.37, 0.25)},
}


@pytest.mark.parametrize("case", FLOORS)
def test_skill_and_coverage_at_earlier_readings(case, shared, copy_case, run_workflow):
    study = copy_case(case)
    run_workflow(study, "results/levels.nc")
    judge = [sys.executable, shared / "judge.py", study, "--truth", shared / "cases" / case / "truth"]
    scores = json.loads(subprocess.check_output(judge))
    for part, (skill, region_rmse_m) in FLOORS[case].items():
        assert scores[part]["skill"] >= skill
        assert scores[part]["region_rmse_m"] <= region_rmse_m
        assert scores[part]["answered"] >= 0.95
        assert 0.85 <= scores[part]["coverage"] <= 0.95


def test_four_readings_a_year_give_the_other_eight_months(shared, copy_case, run_workflow):
    study = copy_case("swiss-reconstruct")
    readings = pd.read_csv(study / "data/levels.csv")
    readings[readings["date"].str.contains("-(?:01|04|07|10)-15")].to_csv(
        study / "data/levels.csv", index=False
    )
    run_workflow(study, "results/levels.nc")

    truth = pd.read_csv(shared / "cases/swiss-reconstruct/truth/levels.csv")
    table = (
        pd.read_csv(study / "results/well_levels.csv").merge(truth).assign(calendar=lambda x: x.month.str[5:])
    )
    # This climatology has seen all twelve months, which the model has not.
    usual_m = table.query("month >= '2015'").groupby(["well_id", "calendar"])["level_m"].mean()
    table = table.join(usual_m.rename("usual_m"), on=["well_id", "calendar"])
    unread = table[~table["calendar"].isin(["01", "04", "07", "10"])]
    for _, period in unread.groupby(unread["month"] >= "2015"):
        squares = period[["head_m", "usual_m"]].sub(period["level_m"], axis=0) ** 2
        mse = squares.groupby(period["well_id"]).mean()
        assert (1 - mse["head_m"] / mse["usual_m"]).median() > 0.05
