from pathlib import Path

from phreatic.demo.basin import synthetic_basin, write_basin

from job import Job

Job(snakemake)
write_basin(synthetic_basin(), Path(snakemake.output[0]).parent)
