from phreatic.evaluation.interpolation import cross_validate
from phreatic.files.netcdf import read_netcdf
from phreatic.interpolation.fields import interpolate_fits, log_coverage
from phreatic.interpolation.pixels import well_points

from job import Job

job = Job(snakemake)
methods, output = snakemake.params.methods, snakemake.output
fits = read_netcdf(snakemake.input.fits)
level_m, points = fits.level_m.values, well_points(fits)
log_coverage(level_m, points)

for method, map_path, target_path in zip(methods, output.maps, output.targets, strict=True):
    final, targets = interpolate_fits(method, fits)
    job.save(final, map_path)
    job.save(targets, target_path)
job.save(cross_validate(methods, level_m, points, snakemake.params.seed), output.scores)
