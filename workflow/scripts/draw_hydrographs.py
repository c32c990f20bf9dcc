from phreatic.files.netcdf import open_netcdf
from phreatic.files.tables import read_table
from phreatic.report.hydrographs import save_hydrographs
from phreatic.report.style import use_style

from job import Job

job = Job(snakemake)
use_style()
heads_m = open_netcdf(snakemake.input.weekly).head_m.to_pandas()
save_hydrographs(read_table(snakemake.input.forecast), heads_m, *snakemake.output, job.synthetic)
