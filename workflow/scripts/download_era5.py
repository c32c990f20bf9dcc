from phreatic.files.tables import read_table
from phreatic.sources.era5 import download_era5, months_for_readings
from phreatic.sources.manifest import write_manifest
from phreatic.sources.points import box_around

from job import Job

Job(snakemake)
box = box_around(read_table(snakemake.input.sites)[["lon", "lat"]].to_numpy())
period = snakemake.params.period or months_for_readings(read_table(snakemake.input.readings).date)
limits = snakemake.resources
files = download_era5(box, period, snakemake.params.cache, limits.connections, limits.timeout_s)
write_manifest(files, snakemake.output[0])
