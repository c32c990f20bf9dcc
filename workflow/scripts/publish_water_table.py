import pandas as pd

from phreatic.water_table.step7_model import WaterTableModel

from job import Job

job, output = Job(snakemake), snakemake.output
model = WaterTableModel.load(snakemake.input.model)
periods = snakemake.params.changes or [(model.months[0], model.months[-1])]
job.save(model.site_table(), output.sites)
job.save(model.maps(), output.maps)
job.save(model.change_maps(periods), output.changes)
storage = model.storage()
storage.save(output.storage)
job.save(storage.series, output.series)
job.save(pd.concat(storage.change(*period) for period in periods), output.storage_changes)
