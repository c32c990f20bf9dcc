if study.forecast:
    FORECAST_MODELS = "results/forecast/models"
    FORECAST_JOBS = study.forecast.jobs
    FITTED = [model for models in FORECAST_JOBS.values() for model in models]

    rule prepare_forecast:
        """Choose the wells, link them, and work out the weather known on each Sunday."""
        input:
            weekly="results/work/weekly.nc",
            weather="results/work/weather.parquet" if study.weather else [],
        output:
            record="results/work/forecast/record.nc",
            wells="results/forecast/wells.csv",
            graph="results/forecast/graph.csv",
        log:
            "results/logs/prepare_forecast.log",
        benchmark:
            "results/benchmarks/prepare_forecast.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 60 * input.size_mb),
            runtime=15,
        params:
            settings=study.forecast.record_settings,
            seed=study.seed,
            synthetic=study.synthetic,
            code=fingerprint("prepare_forecast"),
        script:
            "../scripts/prepare_forecast.py"

    for family, members in FORECAST_JOBS.items():

        rule:
            name:
                f"fit_{family}_forecast"
            input:
                record="results/work/forecast/record.nc",
            output:
                weights=[f"{FORECAST_MODELS}/{model}/weights.safetensors" for model in members],
                changes=f"results/work/forecast/{family}/changes.nc",
                shap=f"results/work/forecast/{family}/shap.parquet",
                losses=f"results/work/forecast/{family}/losses.parquet",
                search=f"results/work/forecast/{family}/search.parquet",
            log:
                f"results/logs/fit_{family}_forecast.log",
            benchmark:
                f"results/benchmarks/fit_{family}_forecast.tsv"
            conda:
                ENVIRONMENT
            resources:
                gpu=int(family != "statistical" and study.forecast.network.device != "cpu"),
                mem_mb=lambda wildcards, input: int(2000 + 10 * input.size_mb),
                runtime=lambda wildcards, attempt: attempt * (30 + 5 * study.forecast.network.trials),
            params:
                models=members,
                network=(
                    {} if family == "statistical" else study.forecast.network.model_dump(exclude={"device"})
                ),
                seed=study.seed,
                synthetic=study.synthetic,
                code=fingerprint("fit_forecasters"),
            script:
                "../scripts/fit_forecasters.py"

    rule select_forecast:
        """Blend the models per horizon on the validation weeks; write hindcasts, scores and the forecast."""
        input:
            record="results/work/forecast/record.nc",
            changes=expand("results/work/forecast/{family}/changes.nc", family=FORECAST_JOBS),
            shap=expand("results/work/forecast/{family}/shap.parquet", family=FORECAST_JOBS),
            losses=expand("results/work/forecast/{family}/losses.parquet", family=FORECAST_JOBS),
            search=expand("results/work/forecast/{family}/search.parquet", family=FORECAST_JOBS),
        output:
            hindcast="results/forecast/hindcast.csv",
            hindcasts=[f"{FORECAST_MODELS}/{model}/hindcast.csv" for model in FITTED],
            forecast="results/forecast/forecast.csv",
            blend=f"{FORECAST_MODELS}/blend/weights.safetensors",
            scores="results/forecast/scores.csv",
            well_scores="results/forecast/well_scores.csv",
            shap="results/forecast/shap.csv",
            losses="results/forecast/losses.csv",
            search="results/forecast/search.csv",
        log:
            "results/logs/select_forecast.log",
        benchmark:
            "results/benchmarks/select_forecast.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 15 * input.size_mb),
            runtime=20,
        params:
            candidates=study.forecast.candidates,
            synthetic=study.synthetic,
            code=fingerprint("select_forecast"),
        script:
            "../scripts/select_forecast.py"

    rule update_forecast:
        """Forecast from the latest readings with the saved models."""
        input:
            record="results/work/forecast/record.nc",
        output:
            forecast="results/forecast/update.csv",
        log:
            "results/logs/update_forecast.log",
        benchmark:
            "results/benchmarks/update_forecast.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 15 * input.size_mb),
            runtime=10,
        params:
            # As inputs, the models would be retrained whenever the readings change.
            folder=lambda wildcards, output: f"{Path(output.forecast).parent}/models",
            saved=[path.stat().st_mtime_ns for path in Path(FORECAST_MODELS).glob("blend/*")],
            synthetic=study.synthetic,
            code=fingerprint("update_forecast"),
        script:
            "../scripts/update_forecast.py"

    TARGETS["forecast"] += [
        *rules.select_forecast.output,
        rules.prepare_forecast.output.wells,
        rules.prepare_forecast.output.graph,
    ]
