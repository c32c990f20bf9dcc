from drawing import Drawing  # isort: skip

from phreatic.evaluation.trends import TrendMaps
from phreatic.files.tables import read_table
from phreatic.reconstruct.level_maps import LevelMaps
from phreatic.report import paper_figures
from phreatic.report.level_figures import with_verdict
from phreatic.report.outlines import read_outlines
from phreatic.report.trend_figures import model_trends

job, given = Drawing(snakemake), snakemake.input
levels, outlines = LevelMaps.of(job.open(given.levels)), read_outlines(given.shapes)
r2 = job.open(given.pixels).r2.load()
figures = {
    "r2_violins": paper_figures.r2_violins(r2),
    "r2_maps": paper_figures.r2_maps(r2, outlines),
    "model_series": paper_figures.model_series(read_table(given.series)),
    "model_trends": model_trends(TrendMaps.of(job.open(given.trends)), outlines),
}
for name in ("model_series", "model_trends"):
    with_verdict(figures[name], levels)
if given.attention:
    runs = zip(snakemake.params.transformers, given.attention, strict=True)
    figures["attention"] = paper_figures.attention({run: job.open(path).attention for run, path in runs})
job.save_figures(figures)
