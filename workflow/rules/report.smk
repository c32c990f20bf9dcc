from phreatic.config.inputs import study_inputs
from phreatic.reconstruct.networks.architectures import ARCHITECTURES

# Each name gives a PNG, which `snakemake --report` shows with the caption in workflow/report/, and a PDF.
png = lambda name, category: report(
    f"results/figures/{name}.png", f"../report/{name}.rst", category, labels={"figure": name}
)
figures = lambda category, *names: {
    name: [png(name, category), f"results/figures/{name}.pdf"] for name in names
}
files_if = lambda condition, **files: files if condition else {}
HEADING = dict(study=study.name, synthetic=study.synthetic)


report: "../report/workflow.rst"


if study.grace:

    rule draw_storage:
        input:
            shapes="results/region.geojson",
            series="results/storage_series.csv",
            gap_scores="results/gapfill_scores.csv",
            trends=rules.estimate_storage_trends.output.maps,
            trend_table=rules.estimate_storage_trends.output.table,
        output:
            **figures("Storage", "storage_series", "storage_trends", "gap_filling"),
        log:
            "results/logs/draw_storage.log",
        benchmark:
            "results/benchmarks/draw_storage.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1000,
            runtime=10,
        params:
            **HEADING,
        script:
            "../scripts/draw_storage.py"

    TARGETS["storage"] += rules.draw_storage.output


if study.reconstruct:
    TRANSFORMERS = [model for model in study.reconstruct.networks if ARCHITECTURES[model].has_attention]

    rule draw_reconstruction:
        input:
            shapes="results/region.geojson",
            levels="results/levels.nc",
            series="results/level_series.csv",
            scores="results/scores.csv",
            by_year="results/skill_by_year.csv",
            wells="results/wells/scores.csv",
            trends="results/trends.nc",
            trend_table="results/trends.csv",
            well_levels="results/well_levels.csv",
        output:
            **figures("Reconstruction", "study_area", "level_series", "level_hydrographs", "level_trends"),
            **figures("Validation", "model_skill", "skill_map", "skill_by_year"),
        log:
            "results/logs/draw_reconstruction.log",
        benchmark:
            "results/benchmarks/draw_reconstruction.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 5 * input.size_mb),
            runtime=20,
        params:
            **HEADING,
            hydrographs=study.report.hydrographs,
        script:
            "../scripts/draw_reconstruction.py"

    rule draw_models:
        """Every model side by side, as the Yellow River paper shows them."""
        input:
            shapes="results/region.geojson",
            levels="results/levels.nc",
            trends="results/trends.nc",
            pixels="results/paper/pixels.nc",
            series="results/paper/series.csv",
            attention=expand(
                "results/models/{interpolation}/{model}/attention.nc",
                model=TRANSFORMERS,
                interpolation=CHOICES["interpolation"],
            ),
        output:
            **figures("Models", "r2_violins", "r2_maps", "model_series", "model_trends"),
            **files_if(TRANSFORMERS, **figures("Models", "attention")),
        log:
            "results/logs/draw_models.log",
        benchmark:
            "results/benchmarks/draw_models.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 5 * input.size_mb),
            runtime=20,
        params:
            **HEADING,
            transformers=[(model, method) for model in TRANSFORMERS for method in CHOICES["interpolation"]],
        script:
            "../scripts/draw_models.py"

    TARGETS["reconstruct"] += [*rules.draw_reconstruction.output, *rules.draw_models.output]


if study.forecast:

    rule draw_forecast:
        input:
            wells="results/forecast/wells.csv",
            graph="results/forecast/graph.csv",
            scores="results/forecast/scores.csv",
            hindcast="results/forecast/hindcast.csv",
            losses="results/forecast/losses.csv",
            shap="results/forecast/shap.csv",
            forecast="results/forecast/forecast.csv",
            well_scores="results/forecast/well_scores.csv",
            weekly="results/work/weekly.nc",
        output:
            **figures("Forecast", "hydrographs", "well_graph", "skill_by_horizon"),
            **figures("Forecast", "predicted_observed", "shap"),
            **files_if(set(FORECAST_JOBS) - {"statistical"}, **figures("Forecast", "loss_curves")),
            **files_if(study.forecast.ablations, **figures("Forecast", "ablations")),
        log:
            "results/logs/draw_forecast.log",
        benchmark:
            "results/benchmarks/draw_forecast.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 6 * input.size_mb),
            runtime=20,
        params:
            **HEADING,
            hydrographs=study.report.hydrographs,
        script:
            "../scripts/draw_forecast.py"

    rule draw_hydrographs:
        input:
            rules.draw_forecast.output.hydrographs,

    TARGETS["forecast"] += rules.draw_forecast.output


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
    script:
        "../scripts/record_provenance.py"


rule export_gis:
    input:
        **files_if(study.grace, trends="results/trends.nc"),
        **files_if(study.wells, sites="results/wells/sites.csv"),
        **files_if(study.reconstruct, levels="results/levels.nc", reconstruction="results/wells/scores.csv"),
        **files_if(study.forecast, forecast="results/forecast/well_scores.csv"),
    output:
        **files_if(study.grace, tws="results/gis/tws_trend.tif", gws="results/gis/gws_trend.tif"),
        **files_if(study.wells, wells="results/gis/wells.gpkg"),
        **files_if(study.reconstruct, level="results/gis/level_trend.tif", skill="results/gis/skill.tif"),
    log:
        "results/logs/export_gis.log",
    benchmark:
        "results/benchmarks/export_gis.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        synthetic=study.synthetic,
    script:
        "../scripts/export_gis.py"


TARGETS["report"] += rules.record_provenance.output + rules.export_gis.output


include: "page.smk"
