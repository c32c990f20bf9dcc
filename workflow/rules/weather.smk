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
