if study.weather and study.weather.is_table:

    rule read_weather:
        input:
            tables=study.weather.path,
            sites="results/wells/sites.csv",
        output:
            weather="results/work/weather.parquet",
        log:
            "results/logs/read_weather.log",
        benchmark:
            "results/benchmarks/read_weather.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            layout=study.weather.layout,
            synthetic=study.synthetic,
            code=fingerprint("read_weather"),
        script:
            "../scripts/read_weather.py"


if study.weather and not study.weather.is_table:

    rule sample_weather:
        input:
            sites="results/wells/sites.csv",
            files=(
                study.land.files[study.land.source[0]]
                if study.weather.source == "land"
                else study.weather.files
            ),
        output:
            "results/work/weather.parquet",
        log:
            "results/logs/sample_weather.log",
        benchmark:
            "results/benchmarks/sample_weather.tsv"
        conda:
            ENVIRONMENT
        threads: min(CPUS, 4) if study.weather.source == "land" else 1
        resources:
            mem_mb=2000,
            runtime=30,
        params:
            source=study.weather.source,
            lag_days=study.weather.lag_days,
            synthetic=study.synthetic,
            code=fingerprint("sample_weather"),
        script:
            "../scripts/sample_weather.py"
