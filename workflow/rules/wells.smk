WELL_FILES = {
    "sites": "results/wells/sites.csv",
    "readings": "results/work/readings.parquet",
    "decisions": "results/work/decisions/read.parquet",
    "unread_sites": "results/work/unread_sites.parquet",
    "site_values": "results/work/site_values.parquet",
}
# The same wells of every aquifer, with the readings that the screening with hindsight keeps and mends.
SCREENED_WELL_FILES = WELL_FILES | {"readings": "results/work/screened.parquet"}

if study.wells:
    TARGETS["wells"] += ["results/wells/sites.csv", "results/wells/readings.csv", "results/wells/quality.csv"]

    rule read_wells:
        input:
            sites=study.wells.sites or [],
            levels=study.wells.levels,
            region="results/region.geojson" if study.region else [],
        output:
            **WELL_FILES,
        log:
            "results/logs/read_wells.log",
        benchmark:
            "results/benchmarks/read_wells.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: 1000 + 6 * int(input.size_mb),
            runtime=10,
        params:
            layout=study.wells.layout,
            synthetic=study.synthetic,
        script:
            "../scripts/read_wells.py"

    rule average_months:
        """Screen every aquifer's readings with hindsight, and take the monthly means of the one chosen, or of all."""
        input:
            sites="results/wells/sites.csv",
            readings="results/work/readings.parquet",
        output:
            readings=SCREENED_WELL_FILES["readings"],
            monthly="results/work/monthly.nc",
            decisions="results/work/decisions/reconstruct.parquet",
        log:
            "results/logs/average_months.log",
        benchmark:
            "results/benchmarks/average_months.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: 2000 + 20 * int(input.size_mb),
            runtime=10,
        params:
            training=study.reconstruct and study.reconstruct.training,
            aquifer=study.wells.aquifer,
            screen=study.wells.screen,
            synthetic=study.synthetic,
        script:
            "../scripts/average_months.py"

    rule average_weeks:
        input:
            sites="results/wells/sites.csv",
            readings="results/work/readings.parquet",
        output:
            weekly="results/work/weekly.nc",
            decisions="results/work/decisions/forecast.parquet",
        log:
            "results/logs/average_weeks.log",
        benchmark:
            "results/benchmarks/average_weeks.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: 2000 + 20 * int(input.size_mb),
            runtime=10,
        params:
            test=study.forecast and study.forecast.test,
            screen=study.wells.screen,
            synthetic=study.synthetic,
        script:
            "../scripts/average_weeks.py"

    rule tabulate_readings:
        input:
            readings="results/work/readings.parquet",
            read="results/work/decisions/read.parquet",
            screened=expand(
                "results/work/decisions/{job}.parquet",
                job=["reconstruct", *["forecast"] * bool(study.forecast)],
            ),
            mapped=["results/work/monthly.nc", "results/region.nc"] if study.reconstruct else [],
        output:
            readings="results/wells/readings.csv",
            quality="results/wells/quality.csv",
        log:
            "results/logs/tabulate_readings.log",
        benchmark:
            "results/benchmarks/tabulate_readings.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: 2000 + 20 * int(input.size_mb),
            runtime=10,
        params:
            synthetic=study.synthetic,
        script:
            "../scripts/tabulate_readings.py"
