import pandas as pd

from phreatic.files.netcdf import read_netcdf
from phreatic.files.tables import read_table

from job import Job

job, given = Job(snakemake), snakemake.input
job.save(pd.concat(map(read_table, given.tables)), snakemake.output.table)
if given.maps:
    maps, *others = map(read_netcdf, given.maps)
    job.save(
        maps.assign({name: field for other in others for name, field in other.items()}), snakemake.output.maps
    )
