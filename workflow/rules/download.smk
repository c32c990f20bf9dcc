# The files go to the cache, outside the outputs, which Snakemake deletes when a job fails.
# The connection's settings are resources, so that changing them reruns nothing.
if study.grace or study.land:

    rule download_product:
        output:
            "results/downloads/{source}.json",
        log:
            "results/logs/download_product/{source}.log",
        benchmark:
            "results/benchmarks/download_product/{source}.tsv"
        wildcard_constraints:
            source="jpl|csr|gsfc|noah|vic|clsm",
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1500,
            runtime=600,
            connections=study.downloads.connections,
            timeout_s=study.downloads.timeout_s,
        params:
            product="{source}",
            period=lambda wildcards: (
                study.downloads.period if wildcards.source in ("noah", "vic", "clsm") else None
            ),
            url=lambda wildcards: study.downloads.urls.get(wildcards.source),
            cache=study.downloads.cache,
        script:
            "../scripts/download_product.py"


if study.wells and study.wells.source == "usgs":

    rule download_usgs:
        input:
            "results/region.geojson",
        output:
            sites=study.wells.sites[0],
            levels=study.wells.levels[0],
        log:
            "results/logs/download_usgs.log",
        benchmark:
            "results/benchmarks/download_usgs.tsv"
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            mem_mb=4000,
            runtime=120,
            # A forced run is a request for the newest readings, so the day's earlier answers will not do.
            refresh=lambda wildcards: int(
                workflow.dag_settings.forceall or "download_usgs" in workflow.dag_settings.forcerun
            ),
        params:
            period=study.downloads.period,
            cache=study.downloads.cache,
        script:
            "../scripts/download_usgs.py"


if study.weather and study.weather.source == "era5_land":

    rule download_era5:
        input:
            sites="results/wells/sites.csv",
            readings="results/work/readings.parquet",
        output:
            "results/downloads/era5_land.json",
        log:
            "results/logs/download_era5.log",
        benchmark:
            "results/benchmarks/download_era5.tsv"
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1500,
            runtime=600,
            connections=study.downloads.connections,
            timeout_s=study.downloads.timeout_s,
        params:
            product="era5_land",
            period=study.downloads.period,
            cache=study.downloads.cache,
        script:
            "../scripts/download_era5.py"
