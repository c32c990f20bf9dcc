from phreatic.files.netcdf import open_netcdf
from phreatic.water_table.step7_model import WaterTableModel
from phreatic.water_table.step8_anomalies import anomalies_as_heads

from job import Job

job, model = Job(snakemake), WaterTableModel.load(snakemake.input.model)
job.save(
    anomalies_as_heads(model, open_netcdf(snakemake.input.levels).level_anomaly.load()),
    snakemake.output.heads,
)
