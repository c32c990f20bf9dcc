from phreatic.config.base import DEMO_FOLDER

if study.synthetic:

    rule make_demo:
        output:
            expand(f"{DEMO_FOLDER}/{{shape}}.geojson", shape=["outline", "zones"]),
            expand(f"{DEMO_FOLDER}/{{grid}}.nc", grid=["grace", "gldas", "truth"]),
            expand(f"{DEMO_FOLDER}/{{table}}.csv", table=["wells", "levels", "faults", "weather"]),
        log:
            "results/logs/make_demo.log",
        benchmark:
            "results/benchmarks/make_demo.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=500,
            runtime=5,
        script:
            "../scripts/make_demo.py"
