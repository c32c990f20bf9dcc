from phreatic.files.netcdf import open_netcdf, read_netcdf
from phreatic.files.tables import read_table
from phreatic.report.outlines import read_outlines
from phreatic.report.style import save_figures, use_style
from phreatic.report.water_table_figures import water_table_maps, water_table_skill, well_storage
from phreatic.water_table.step1_networks import Survey
from phreatic.water_table.step5_grid import HeadMaps, RiseMaps
from phreatic.water_table.step6_storage import WellStorage

from job import Job

job, given = Job(snakemake), snakemake.input
use_style()
maps, changes = HeadMaps.of(open_netcdf(given.maps)), RiseMaps.of(read_netcdf(given.changes))
outlines = read_outlines(given.shapes) if given.get("shapes") else None
figures = {
    "water_table_maps": water_table_maps(maps, changes, Survey.load(given.survey).networks, outlines),
    "well_storage": well_storage(WellStorage.load(given.storage)),
}
if given.get("scores"):
    figures["water_table_skill"] = water_table_skill(read_table(given.scores))
save_figures(figures, snakemake.output, job.synthetic)
