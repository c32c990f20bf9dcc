"""The tables on mapped heads at wells that the fit did not see."""

from contextlib import chdir

from scipy.cluster.vq import kmeans2

from phreatic.command.checks.records import check_wells
from phreatic.config.study import load_study
from phreatic.water_table.step1_networks import survey
from phreatic.water_table.step4_scores import FOLDS, hidden_estimates, score_table
from phreatic.wells.hindsight.chain import screen_with_hindsight
from scoring.cases import joined, read_table, shown

CASES = ["snake-water-table", "chile-water-table", "swiss-forecast", "beryl", "basel-forecast", "ganga-long"]
MODELS = {"phreatic": "phreatic", "kriged_heads": "Kriged heads", "kriged_depths": "Kriged depths"}
BLOCKS = 40


def hidden_wells(cases):
    for name in CASES:
        study = load_study(cases.config(name), cases.folder / name)
        with chdir(cases.folder / name):
            wells = screen_with_hindsight(check_wells(study, None))
            networks = survey(wells, terrain=study.water_table and study.water_table.terrain).networks
        network = max(networks, key=lambda one: len(one.points))
        blocks = kmeans2(network.points, min(BLOCKS, len(network.points) // 2), minit="++", seed=0)[1]
        for hiding, fold in {"at random": None, "in blocks": blocks % FOLDS}.items():
            scores = (
                score_table(hidden_estimates([network], fold=fold))
                .query("distance == 'all'")
                .set_index("model")
            )
            yield (
                {"Wells of": f"`{name}`" * (fold is None), "Hidden": hiding}
                | {
                    label: joined(scores.loc[model, ["median_error_m", "mean_error_m"]], ".1f")
                    for model, label in MODELS.items()
                    if model in scores.index
                }
                | {"Coverage": shown(scores["coverage"]["phreatic"], ".0%")}
            )


def unread_sites(cases):
    for name in CASES[:2]:
        sites = read_table(cases.results(name, "water_table") / "water_table/sites.csv")
        rows = cases.truth(name, "heads.csv").merge(
            sites, "left", ["well_id", "month"], suffixes=("_true", "")
        )
        error_m = (rows["head_m"] - rows["head_m_true"]).abs()
        yield {
            "Case": f"`{name}`",
            "Sites estimated": f"{error_m.count()} of {len(rows)}",
            "Median / mean error (m)": joined([error_m.median(), error_m.mean()], ".1f"),
            "Coverage": shown(rows["head_m_true"].between(rows["lower_m"], rows["upper_m"]).mean(), ".0%"),
        }


TABLES = [hidden_wells, unread_sites]
