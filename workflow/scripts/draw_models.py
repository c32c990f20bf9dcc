from phreatic.files.netcdf import open_netcdf, read_netcdf
from phreatic.files.tables import read_table
from phreatic.report import paper_figures
from phreatic.report.outlines import read_outlines
from phreatic.report.style import save_figures, use_style
from phreatic.report.trend_figures import model_trends

from job import Job

job, inputs = Job(snakemake), snakemake.input
use_style()
r2, outlines = open_netcdf(inputs.pixels).r2.load(), read_outlines(inputs.shapes)
figures = {
    "r2_violins": paper_figures.r2_violins(r2),
    "r2_maps": paper_figures.r2_maps(r2, outlines),
    "model_series": paper_figures.model_series(read_table(inputs.series)),
    "model_trends": model_trends(read_netcdf(inputs.trends), outlines),
}
if inputs.attention:
    runs = zip(snakemake.params.transformers, inputs.attention, strict=True)
    figures["attention"] = paper_figures.attention({run: read_netcdf(path).attention for run, path in runs})
save_figures(figures, snakemake.output, job.synthetic)
