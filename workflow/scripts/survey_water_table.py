from stored_wells import load_wells

from phreatic.water_table.step1_networks import survey
from phreatic.water_table.step6_storage import Yields
from phreatic.wells.aquifers import in_aquifer

from job import Job

job, params, shapes = Job(snakemake), snakemake.params, None
if snakemake.input.shapes:
    import geopandas  # slow to load

    shapes = geopandas.read_file(snakemake.input.shapes)
wells = in_aquifer(load_wells(snakemake.input), params.aquifer)
survey(wells, shapes, **params.settings).save(snakemake.output.survey)
Yields.of(params.specific_yield, wells).save(snakemake.output.yields)
