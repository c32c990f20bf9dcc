from phreatic.files.netcdf import open_netcdf, read_netcdf
from phreatic.files.tables import read_table
from phreatic.report import level_figures
from phreatic.report.outlines import read_outlines
from phreatic.report.style import save_figures, stamp, use_style
from phreatic.report.trend_figures import trend_maps

from job import Job

job, inputs = Job(snakemake), snakemake.input
use_style()
levels, wells, outlines = open_netcdf(inputs.levels), read_table(inputs.wells), read_outlines(inputs.shapes)
figures = {
    "study_area": level_figures.study_area(levels, wells, outlines),
    "level_series": level_figures.level_series(read_table(inputs.series), levels.training.split("/")),
    "level_trends": trend_maps(read_netcdf(inputs.trends), read_table(inputs.trend_table), outlines),
    "model_skill": level_figures.model_skill(read_table(inputs.scores)),
    "skill_map": level_figures.skill_map(levels, wells, outlines),
    "skill_by_year": level_figures.skill_by_year(read_table(inputs.by_year)),
}
if not levels.beats_climatology:
    for name in ("level_series", "level_trends"):
        stamp(figures[name], "No model beat climatology: these levels are only the mean seasonal cycle")
save_figures(figures, snakemake.output, job.synthetic)
