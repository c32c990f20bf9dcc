from pathlib import Path

from phreatic.files.netcdf import read_netcdf
from phreatic.files.tables import read_table
from phreatic.forecast.archive import adopt_forecasts, keep_forecast, track_record, track_scores
from phreatic.forecast.saved import saved_forecaster
from phreatic.report.page.document import render_page
from phreatic.report.page.results import Forecast, Wells
from phreatic.report.page.update import updated_results
from phreatic.weather.record import Weather
from phreatic.wells.decisions import kept_readings, stack
from phreatic.wells.resample import WeeklyMeans

from job import Job

job, given, params, output = Job(snakemake), snakemake.input, snakemake.params, snakemake.output
weekly = WeeklyMeans.of(read_netcdf(given.weekly))
weather = Weather.read(given.weather) if given.weather else None
fitted = saved_forecaster(params.forecaster, params.released, weekly, weather, params.settings, params.screen)
table, heads_m = fitted.issue(weekly, weather).table, weekly.head_m.to_pandas()

adopt_forecasts(params.archive, [output.forecast, output.same])
keep_forecast(params.archive, table, heads_m, job.save)
job.save(table, output.forecast)
job.save(table, output.same)
job.save(record := track_record(params.archive, heads_m), output.track_record)
job.save(track := track_scores(record), output.track_scores)

forecast = Forecast(read_table(output.forecast), weekly, fitted.scores, fitted.well_scores, track)
read, screened = map(read_table, given.decisions)
readings, unread = kept_readings(read_table(given.readings), [screened]), read_table(given.unread_sites)
wells = Wells(read_table(given.sites), readings, stack([read, screened]), unread_sites=unread)
results = updated_results(forecast, wells, params.stored, params.config)
Path(output.page).write_text(render_page(results, job.synthetic), "utf-8")
