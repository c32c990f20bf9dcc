from phreatic.files.tables import read_table
from phreatic.wells.decisions import decide, kept_readings, stack

from job import Job

job = Job(snakemake)
screenings = [read_table(path) for path in snakemake.input.screened]
job.save(kept_readings(read_table(snakemake.input.readings), screenings), snakemake.output.readings)
decisions = [read_table(snakemake.input.read), *screenings]
if snakemake.input.mapped:
    from phreatic.files.netcdf import open_netcdf
    from phreatic.sources.region import Region

    monthly, region = map(open_netcdf, snakemake.input.mapped)
    wells = monthly.coords.to_dataset()[["lon", "lat"]].to_dataframe().reset_index(names="well_id")
    outside = wells[~Region.of(region).reaches(wells[["lon", "lat"]].to_numpy())]
    decisions.append(decide(outside, "outside the region", "unused", job="reconstruct", readings=0))
job.save(stack(decisions), snakemake.output.quality)
