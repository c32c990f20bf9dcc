from drawing import Drawing  # isort: skip

from phreatic.evaluation.trends import TrendMaps
from phreatic.files.tables import read_table
from phreatic.report.outlines import read_outlines
from phreatic.report.storage_figures import gap_filling, storage_series
from phreatic.report.trend_figures import trend_maps

job, inputs = Drawing(snakemake), snakemake.input
trends, outlines = TrendMaps.of(job.open(inputs.trends)), read_outlines(inputs.shapes)
figures = {
    "storage_series": storage_series(read_table(inputs.series)),
    "storage_trends": trend_maps(trends, read_table(inputs.trend_table), outlines),
    "gap_filling": gap_filling(read_table(inputs.gap_scores)),
}
job.save_figures(figures)
