from phreatic.sources.grid import region_grid
from phreatic.sources.outlines import read_shapes

from job import Job

job = Job(snakemake)
shapes = read_shapes(**snakemake.params.shapes)
job.save(region_grid(shapes, snakemake.params.resolution), snakemake.output.grid)
shapes.assign(**({"data": "synthetic"} if job.synthetic else {})).to_file(snakemake.output.shapes)
