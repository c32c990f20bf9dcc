from phreatic.reruns.receipts import made_together

if study.forecast:
    OTHER_FILES = [path for job in OTHER_RESULTS for path in job.values()]

    # The update writes forecast.csv and the page only when it is asked for.
    ruleorder: select_forecast > update_forecast
    ruleorder: write_page > update_forecast

    rule update_forecast:
        """Forecast from the latest readings with the saved models, score earlier forecasts, and redraw the page."""
        input:
            weekly="results/work/weekly.nc",
            weather="results/weather.nc" if study.weather else [],
            sites="results/wells/sites.csv",
            readings="results/work/readings.parquet",
            unread_sites="results/work/unread_sites.parquet",
            decisions=["results/work/decisions/read.parquet", "results/work/decisions/forecast.parquet"],
        output:
            # With `update`, a run that stops leaves the earlier forecast and page as they were.
            forecast=update("results/forecast/forecast.csv"),
            same=update("results/forecast/update.csv"),
            page=update("results/report.html"),
            track_record="results/forecast/track_record.csv",
            track_scores="results/forecast/track_scores.csv",
        log:
            "results/logs/update_forecast.log",
        benchmark:
            "results/benchmarks/update_forecast.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(2000 + 200 * input.size_mb),
            runtime=60,
        params:
            # As inputs, the models and the other jobs' results would be made again from the new readings.
            forecaster=lambda wildcards: FORECASTER,
            saved=lambda wildcards: reruns.checksums.of(FORECASTER),
            released={
                name: f"{FORECAST_MODELS}/{name}/weights.safetensors" for name in study.forecast.candidates
            },
            # After a run of only some rules, one job's maps could otherwise lie on another's old grid.
            stored=lambda wildcards: [
                *OTHER_RESULTS * made_together(OTHER_FILES),
                {"wells_quality": "results/wells/quality.csv"},
                {"provenance": "results/provenance.json"},
            ],
            archive=lambda wildcards: ISSUED_FORECASTS,
            settings=FORECAST_SETTINGS,
            screen=study.wells.screen,
            config=study.model_dump(mode="json"),
            synthetic=study.synthetic,
        script:
            "../scripts/update_forecast.py"
