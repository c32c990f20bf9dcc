from phreatic.files.netcdf import open_netcdf
from phreatic.report.water_table_gis import write_contours, write_geotiffs
from phreatic.water_table.head_maps import HeadMaps, RiseMaps

from job import Job

job = Job(snakemake)
maps, changes = (
    HeadMaps.of(open_netcdf(snakemake.input.maps)),
    RiseMaps.of(open_netcdf(snakemake.input.changes)),
)
write_geotiffs(maps, changes, snakemake.output.geotiffs, job.synthetic)
write_contours(maps, snakemake.output.contours, job.synthetic)
