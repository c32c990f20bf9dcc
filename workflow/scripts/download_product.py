from phreatic.sources.download import download_product
from phreatic.sources.manifest import write_manifest

from job import Job

Job(snakemake)
params, limits = snakemake.params, snakemake.resources
files = download_product(
    params.product, params.cache, params.period, params.url, limits.connections, limits.timeout_s
)
write_manifest(files, snakemake.output[0])
