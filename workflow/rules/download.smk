from phreatic.config.inputs import study_inputs
from phreatic.errors import InputError
from phreatic.sources.credentials import require_credentials


onstart:
    try:
        require_credentials(
            job.params.product for job in workflow.dag.needrun_jobs() if job.params.get("product")
        )
    except InputError as error:
        raise WorkflowError(str(error)) from None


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
            code=fingerprint("download_product"),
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
        params:
            period=study.downloads.period,
            code=fingerprint("download_usgs"),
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
            code=fingerprint("download_era5"),
        script:
            "../scripts/download_era5.py"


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


TARGETS["report"].append("results/provenance.json")


rule record_provenance:
    input:
        [path for _, _, path in study_inputs(study)],
    output:
        "results/provenance.json",
    log:
        "results/logs/record_provenance.log",
    benchmark:
        "results/benchmarks/record_provenance.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
        runtime=10,
    params:
        inputs=study_inputs(study),
        config=study.model_dump(mode="json"),
        code=fingerprint("record_provenance"),
    script:
        "../scripts/record_provenance.py"
