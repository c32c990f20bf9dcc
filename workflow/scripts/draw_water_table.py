from drawing import Drawing  # isort: skip

from phreatic.files.tables import read_table
from phreatic.report.outlines import read_outlines
from phreatic.report.water_table_figures import water_table_maps, water_table_skill, well_storage
from phreatic.water_table.head_maps import HeadMaps, RiseMaps
from phreatic.water_table.step1_networks import Survey
from phreatic.water_table.step6_storage import WellStorage

job, given = Drawing(snakemake), snakemake.input
maps, changes = HeadMaps.of(job.open(given.maps)), RiseMaps.of(job.open(given.changes))
outlines = read_outlines(given.shapes) if given.get("shapes") else None
figures = {
    "water_table_maps": water_table_maps(maps, changes, Survey.load(given.survey).networks, outlines),
    "well_storage": well_storage(WellStorage.load(given.storage), outlines.zone_centres if outlines else ()),
}
if given.get("scores"):
    figures["water_table_skill"] = water_table_skill(read_table(given.scores))
job.save_figures(figures)
