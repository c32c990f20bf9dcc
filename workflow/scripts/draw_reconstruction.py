from drawing import Drawing  # isort: skip

from phreatic.evaluation.trends import TrendMaps
from phreatic.files.tables import read_table
from phreatic.reconstruct.level_maps import LevelMaps
from phreatic.report import level_figures
from phreatic.report.hydrographs import level_hydrographs
from phreatic.report.outlines import read_outlines
from phreatic.report.trend_figures import trend_maps

job, given, params = Drawing(snakemake), snakemake.input, snakemake.params
levels, trends = LevelMaps.of(job.open(given.levels)), TrendMaps.of(job.open(given.trends))
wells, outlines = read_table(given.wells), read_outlines(given.shapes)
figures = {
    "study_area": level_figures.study_area(levels, wells, outlines),
    "level_series": level_figures.level_series(read_table(given.series), levels),
    "level_hydrographs": level_hydrographs(read_table(given.well_levels), wells, levels, params.hydrographs),
    "level_trends": trend_maps(trends, read_table(given.trend_table), outlines),
    "model_skill": level_figures.model_skill(read_table(given.scores)),
    "skill_map": level_figures.skill_map(levels, wells, outlines),
    "skill_by_year": level_figures.skill_by_year(read_table(given.by_year)),
}
level_figures.with_verdict(figures["level_trends"], levels)
if not job.synthetic:
    figures["study_area"].draw_surroundings()
job.save_figures(figures)
