from phreatic.files.netcdf import read_netcdf
from phreatic.reconstruct.paper.map_scores import cross_validate
from phreatic.reconstruct.paper.maps import interpolate_fits, log_coverage
from phreatic.reconstruct.step3_folds import Fits

from job import Job

job, params, output = Job(snakemake), snakemake.params, snakemake.output
fits = Fits.of(read_netcdf(snakemake.input.fits))
fits = fits.isel(well=fits.fold.values >= 0)
log_coverage(fits.level_m.values, fits.points)
for method, map_path, target_path in zip(params.methods, output.maps, output.targets, strict=True):
    final, targets_m = interpolate_fits(method, fits, params.variogram)
    job.save(final, map_path)
    job.save(targets_m.to_dataset(), target_path)
job.save(
    cross_validate(params.methods, fits.level_m.values, fits.points, params.seed, params.variogram),
    output.scores,
)
