if study.water_table:
    WATER_TABLE = "results/water_table"
    SURVEY = "results/work/water_table/survey.safetensors"

    rule survey_water_table:
        """Each aquifer's wells with their ground, and the months to map."""
        input:
            **SCREENED_WELL_FILES,
            shapes="results/region.geojson" if study.region else [],
            terrain=study.water_table.terrain or [],
        output:
            survey=SURVEY,
            yields="results/work/water_table/yields.safetensors",
        log:
            "results/logs/survey_water_table.log",
        benchmark:
            "results/benchmarks/survey_water_table.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=3000,
            runtime=15,
        params:
            settings=study.water_table.of_survey,
            specific_yield=study.water_table.specific_yield,
            aquifer=study.wells.aquifer,
        script:
            "../scripts/survey_water_table.py"

    rule fit_water_table:
        input:
            **rules.survey_water_table.output,
        output:
            model=f"{WATER_TABLE}/model.safetensors",
        log:
            "results/logs/fit_water_table.log",
        benchmark:
            "results/benchmarks/fit_water_table.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=4000,
            runtime=30,
        params:
            settings=study.water_table.model_dump(include={"confined", "max_distance_km"}),
            resolution=study.water_table.resolution,
            seed=study.seed,
        script:
            "../scripts/fit_water_table.py"

    rule score_water_table:
        input:
            survey=SURVEY,
        output:
            scores=f"{WATER_TABLE}/scores.csv",
            hidden=f"{WATER_TABLE}/hidden_wells.csv",
        log:
            "results/logs/score_water_table.log",
        benchmark:
            "results/benchmarks/score_water_table.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=4000,
            runtime=60,
        params:
            confined=study.water_table.confined,
            seed=study.seed,
            synthetic=study.synthetic,
        script:
            "../scripts/score_water_table.py"

    rule publish_water_table:
        """Ask the model for its sites, maps, changes and storage."""
        input:
            model=rules.fit_water_table.output.model,
        output:
            sites=f"{WATER_TABLE}/sites.csv",
            maps=f"{WATER_TABLE}/maps.nc",
            changes=f"{WATER_TABLE}/changes.nc",
            series=f"{WATER_TABLE}/storage.csv",
            storage_changes=f"{WATER_TABLE}/storage_changes.csv",
            storage="results/work/water_table/storage.safetensors",
        log:
            "results/logs/publish_water_table.log",
        benchmark:
            "results/benchmarks/publish_water_table.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=4000,
            runtime=30,
        params:
            changes=study.water_table.changes,
            synthetic=study.synthetic,
        script:
            "../scripts/publish_water_table.py"

    rule export_water_table:
        input:
            maps=rules.publish_water_table.output.maps,
            changes=rules.publish_water_table.output.changes,
        output:
            geotiffs=directory(f"{WATER_TABLE}/geotiff"),
            contours=f"{WATER_TABLE}/contours.gpkg",
        log:
            "results/logs/export_water_table.log",
        benchmark:
            "results/benchmarks/export_water_table.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=4000,
            runtime=30,
        params:
            synthetic=study.synthetic,
        script:
            "../scripts/export_water_table.py"

    rule draw_water_table:
        input:
            **rules.publish_water_table.output,
            **files_if(study.region, shapes="results/region.geojson"),
            **files_if(study.water_table.scores, scores=rules.score_water_table.output.scores),
            survey=SURVEY,
        output:
            **figures("Water table", "water_table_maps", "well_storage"),
            **files_if(study.water_table.scores, **figures("Validation", "water_table_skill")),
        log:
            "results/logs/draw_water_table.log",
        benchmark:
            "results/benchmarks/draw_water_table.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            **HEADING,
        script:
            "../scripts/draw_water_table.py"

    TARGETS["water_table"] += rules.score_water_table.output if study.water_table.scores else []
    TARGETS["water_table"] += rules.export_water_table.output + rules.draw_water_table.output
    TARGETS["water_table"] += rules.publish_water_table.output + ["results/wells/quality.csv"]


# The rest wait for other jobs, which the `water_table` target does not run.
if study.water_table and study.grace:

    rule compare_wells_with_grace:
        input:
            storage=rules.publish_water_table.output.storage,
            grace="results/storage_series.csv",
        output:
            **figures("Water table", "wells_and_grace"),
            series=f"{WATER_TABLE}/grace_series.csv",
            yields=f"{WATER_TABLE}/grace_yields.csv",
        log:
            "results/logs/compare_wells_with_grace.log",
        benchmark:
            "results/benchmarks/compare_wells_with_grace.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            **HEADING,
        script:
            "../scripts/compare_wells_with_grace.py"

    TARGETS["report"] += rules.compare_wells_with_grace.output


if study.water_table and study.reconstruct:

    rule set_levels_on_water_table:
        """The reconstruction's anomalies as heads and depths."""
        input:
            model=rules.fit_water_table.output.model,
            levels="results/levels.nc",
        output:
            heads="results/level_heads.nc",
        log:
            "results/logs/set_levels_on_water_table.log",
        benchmark:
            "results/benchmarks/set_levels_on_water_table.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=4000,
            runtime=15,
        params:
            synthetic=study.synthetic,
        script:
            "../scripts/set_levels_on_water_table.py"

    TARGETS["report"] += rules.set_levels_on_water_table.output
