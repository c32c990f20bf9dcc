from drawing import Drawing  # isort: skip

from phreatic.files.tables import read_table
from phreatic.report.water_table_figures import wells_and_grace
from phreatic.water_table.step6_storage import WellStorage

job, output = Drawing(snakemake), snakemake.output
storage, grace = WellStorage.load(snakemake.input.storage), read_table(snakemake.input.grace)
series, yields = storage.beside_grace(grace), storage.reconciling_yields(grace)
job.save(series, output.series)
job.save(yields, output.yields)
job.save_figures({"wells_and_grace": wells_and_grace(series, yields)})
