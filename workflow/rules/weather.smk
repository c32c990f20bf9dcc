from phreatic.config.inputs import weather_files

if study.weather:
    TARGETS["weather"].append("results/weather.nc")
    WEATHER_RULE = "read_weather" if study.weather.is_table else "sample_weather"

    rule:
        name:
            WEATHER_RULE
        input:
            files=weather_files(study),
            stations=study.weather.stations or [],
            sites="results/wells/sites.csv",
            readings=WELL_FILES["readings"],
        output:
            weather="results/weather.nc",
        log:
            f"results/logs/{WEATHER_RULE}.log",
        benchmark:
            f"results/benchmarks/{WEATHER_RULE}.tsv"
        conda:
            ENVIRONMENT
        threads: min(CPUS, 4) if study.weather.source == "land" else 1
        resources:
            mem_mb=lambda wildcards, input: 2000 + (10 * int(input.size_mb) if study.weather.is_table else 0),
            runtime=10 if study.weather.is_table else 30,
        params:
            layout=study.weather.layout,
            synthetic=study.synthetic,
        script:
            "../scripts/read_weather.py"
