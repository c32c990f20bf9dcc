from phreatic.water_table.chain import fit_water_table
from phreatic.water_table.step1_networks import Survey
from phreatic.water_table.step5_grid import Grid
from phreatic.water_table.step6_storage import Yields

from job import Job

job, params = Job(snakemake), snakemake.params
survey, yields = Survey.load(snakemake.input.survey), Yields.load(snakemake.input.yields)
model = fit_water_table(
    survey, Grid.of(survey, params.resolution), yields, **params.settings, seed=params.seed
)
model.save(snakemake.output.model)
