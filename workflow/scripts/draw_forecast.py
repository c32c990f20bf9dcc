from drawing import Drawing  # isort: skip

from phreatic.files.tables import read_table
from phreatic.report.explanation_figures import ablations, loss_curves, shap_summary
from phreatic.report.forecast_figures import predicted_against_observed, skill_by_horizon, well_graph
from phreatic.report.hydrographs import forecast_hydrographs
from phreatic.wells.resample import WeeklyMeans

job, inputs = Drawing(snakemake), snakemake.input
scores, weekly = read_table(inputs.scores), WeeklyMeans.of(job.open(inputs.weekly))
forecast, well_scores = read_table(inputs.forecast), read_table(inputs.well_scores)
figures = {
    "well_graph": well_graph(read_table(inputs.wells), read_table(inputs.graph)),
    "skill_by_horizon": skill_by_horizon(scores),
    "predicted_observed": predicted_against_observed(read_table(inputs.hindcast), weekly.head_m.to_pandas()),
    "hydrographs": forecast_hydrographs(forecast, weekly, well_scores, snakemake.params.hydrographs),
    "shap": shap_summary(read_table(inputs.shap)),
}
if snakemake.output.get("loss_curves"):
    figures["loss_curves"] = loss_curves(read_table(inputs.losses))
if snakemake.output.get("ablations"):
    figures["ablations"] = ablations(scores)
if not job.synthetic:
    figures["well_graph"].draw_surroundings()
job.save_figures(figures)
