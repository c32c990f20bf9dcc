if study.forecast:
    FORECAST_MODELS = "results/forecast/models"
    FORECASTER = "results/forecast/forecaster.safetensors"
    FORECAST_SETTINGS = study.forecast.fitted_settings | {"seed": study.seed}
    # No rule declares this folder as an output, so Snakemake never deletes it.
    ISSUED_FORECASTS = "results/forecast/issued"
    FORECAST_JOBS = study.forecast.jobs
    FITTED = [model for models in FORECAST_JOBS.values() for model in models]

    rule prepare_forecast:
        """Choose the wells, link them, and work out the weather known on each Sunday."""
        input:
            weekly="results/work/weekly.nc",
            weather="results/weather.nc" if study.weather else [],
        output:
            record="results/work/forecast/record.safetensors",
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
        script:
            "../scripts/prepare_forecast.py"

    for family, members in FORECAST_JOBS.items():

        rule:
            name:
                f"fit_{family}_forecast"
            input:
                record="results/work/forecast/record.safetensors",
            output:
                weights=[f"{FORECAST_MODELS}/{model}/weights.safetensors" for model in members],
                trials=f"results/work/forecast/{family}.safetensors",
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
                models=[model for model in members if model in study.forecast.candidates],
                network={} if family == "statistical" else study.forecast.network_settings,
                ablations=not set(members) <= set(study.forecast.candidates),
                seed=study.seed,
                synthetic=study.synthetic,
            script:
                "../scripts/fit_forecasters.py"

    rule select_forecast:
        """Blend the models per horizon on the validation weeks; write hindcasts, scores and the forecast."""
        input:
            record="results/work/forecast/record.safetensors",
            trials=expand("results/work/forecast/{family}.safetensors", family=FORECAST_JOBS),
        output:
            forecaster=FORECASTER,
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
            settings=FORECAST_SETTINGS,
            screen=study.wells.screen,
            archive=lambda wildcards: ISSUED_FORECASTS,
            synthetic=study.synthetic,
        script:
            "../scripts/select_forecast.py"

    TARGETS["forecast"] += [
        *rules.select_forecast.output,
        rules.prepare_forecast.output.wells,
        rules.prepare_forecast.output.graph,
    ]
