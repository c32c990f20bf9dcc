from phreatic.files.tables import read_table
from phreatic.wells.decisions import decide, kept_readings, stack

from job import Job

job = Job(snakemake)
screenings = [read_table(path) for path in snakemake.input.screened]
job.save(kept_readings(read_table(snakemake.input.readings), screenings), snakemake.output.readings)
decisions = [read_table(snakemake.input.read), *screenings]
if snakemake.input.mapped:
    from phreatic.files.netcdf import read_netcdf
    from phreatic.reconstruct.fits import USED, locate_wells

    status = locate_wells(*map(read_netcdf, snakemake.input.mapped), snakemake.params.training)["status"]
    unused = status[status != USED].to_series().rename_axis("well_id").reset_index(name="reason")
    decisions.append(decide(unused, unused["reason"], "unused", job="reconstruct", readings=0))
job.save(stack(decisions), snakemake.output.quality)
