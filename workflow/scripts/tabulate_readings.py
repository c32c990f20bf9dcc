from phreatic.files.tables import read_table

from job import Job

job = Job(snakemake)
job.save(read_table(snakemake.input.readings), snakemake.output.readings)
job.save(read_table(snakemake.input.read), snakemake.output.quality)
