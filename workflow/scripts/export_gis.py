from phreatic.evaluation.trends import TrendMaps
from phreatic.files.netcdf import open_netcdf
from phreatic.files.tables import read_table
from phreatic.report import gis

from job import Job

job, inputs, outputs = Job(snakemake), snakemake.input, snakemake.output
for quantity in ("tws", "gws", "level"):
    if path := outputs.get(quantity):
        trends = TrendMaps.of(open_netcdf(inputs.trends))
        gis.write_geotiff(gis.trend_bands(trends, quantity), path, job.synthetic)
if path := outputs.get("skill"):
    gis.write_geotiff(open_netcdf(inputs.levels)[["skill", "well_distance_km"]], path, job.synthetic)
if path := outputs.get("wells"):
    tables = {name: read_table(file) for name, file in inputs.items() if file.endswith(".csv")}
    gis.write_geopackage(gis.scored_wells(**tables), path, job.synthetic)
