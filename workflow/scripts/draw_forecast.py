from phreatic.files.netcdf import open_netcdf
from phreatic.files.tables import read_table
from phreatic.report.explanation_figures import ablations, loss_curves, shap_summary
from phreatic.report.forecast_figures import predicted_against_observed, skill_by_horizon, well_graph
from phreatic.report.style import save_figures, use_style

from job import Job

job, inputs = Job(snakemake), snakemake.input
use_style()
scores, heads_m = read_table(inputs.scores), open_netcdf(inputs.weekly).head_m.to_pandas()
figures = {
    "well_graph": well_graph(read_table(inputs.wells), read_table(inputs.graph)),
    "skill_by_horizon": skill_by_horizon(scores),
    "predicted_observed": predicted_against_observed(read_table(inputs.hindcast), heads_m),
    "shap": shap_summary(read_table(inputs.shap)),
}
if snakemake.output.get("loss_curves"):
    figures["loss_curves"] = loss_curves(read_table(inputs.losses))
if snakemake.output.get("ablations"):
    figures["ablations"] = ablations(scores)
save_figures(figures, snakemake.output, job.synthetic)
