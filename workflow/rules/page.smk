# The files of one part of the page, named as `read_results` takes them.
page_files = lambda condition, part, folder, **files: {
    f"{part}_{name}": f"{folder}/{file}" for name, file in files.items() if condition and file
}

# What the page shows of each job besides the forecast. update_forecast takes these as they are stored.
OTHER_RESULTS = [
    files_if(study.region, outlines="results/region.geojson"),
    files_if(study.grace or study.wells, trends="results/trends.csv"),
    page_files(
        study.grace,
        "storage",
        "results",
        grid="storage.nc",
        series="storage_series.csv",
        gap_scores="gapfill_scores.csv",
        trends="trends.nc",
    ),
    page_files(study.wells, "wells", "results/wells", trends="trends.csv"),
    page_files(
        study.reconstruct,
        "reconstruction",
        "results",
        grid="levels.nc",
        series="level_series.csv",
        well_levels="well_levels.csv",
        wells="wells/scores.csv",
        scores="scores.csv",
        paper_scores="paper/scores.csv",
    ),
    page_files(study.reconstruct, "reconstruction", "results", changes="changes.nc"),
    page_files(
        study.simulate,
        "simulation",
        "results/simulate",
        heads="heads.nc",
        sgi="sgi.nc",
        **{name: f"{name}.csv" for name in ("scores", "attribution", "status", "outlook", "outlook_scores")},
        scenarios=study.simulate and study.simulate.scenarios and "scenarios.csv",
    ),
    page_files(
        study.water_table,
        "water_table",
        "results/water_table",
        maps="maps.nc",
        changes="changes.nc",
        **{name: f"{name}.csv" for name in ("sites", "storage", "storage_changes")},
        scores=study.water_table and study.water_table.scores and "scores.csv",
    ),
]


rule write_page:
    input:
        **{name: path for job in OTHER_RESULTS for name, path in job.items()},
        **page_files(
            study.wells,
            "wells",
            "results",
            sites="wells/sites.csv",
            quality="wells/quality.csv",
            readings="work/screened.parquet",
            unread_sites="work/unread_sites.parquet",
        ),
        **page_files(
            study.forecast,
            "forecast",
            "results",
            latest="forecast/forecast.csv",
            scores="forecast/scores.csv",
            well_scores="forecast/well_scores.csv",
            weekly="work/weekly.nc",
        ),
        provenance="results/provenance.json",
    output:
        "results/report.html",
    log:
        "results/logs/write_page.log",
    benchmark:
        "results/benchmarks/write_page.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards, input: int(1000 + 5 * input.size_mb),
        runtime=10,
    params:
        synthetic=study.synthetic,
    script:
        "../scripts/write_page.py"


TARGETS["report"] += rules.write_page.output


include: "update.smk"
