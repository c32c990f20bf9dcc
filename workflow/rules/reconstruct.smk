from phreatic.config.reconstruct import BASELINES, WELL_MODELS

if study.reconstruct:
    reconstruction = study.reconstruct
    CANDIDATES = {
        f"{method}/{model}": model
        for model in (*reconstruction.models, *BASELINES)
        for method in reconstruction.interpolation
    }

    rule prepare_training:
        """Check the periods and the wells, and decide what each fit may see."""
        input:
            region="results/region.nc",
            drivers="results/work/drivers.nc",
            monthly="results/work/monthly.nc",
        output:
            predictors="results/work/predictors.nc",
            fits="results/work/fits.nc",
        log:
            "results/logs/prepare_training.log",
        benchmark:
            "results/benchmarks/prepare_training.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 10 * input.size_mb),
            runtime=10,
        params:
            training=reconstruction.training,
            predictors=reconstruction.predictors,
            max_distance_km=reconstruction.max_distance_km,
            seed=study.seed,
            synthetic=study.synthetic,
            code=fingerprint("prepare_training"),
        script:
            "../scripts/prepare_training.py"

    rule list_months:
        """Check the retrieval period. A rule of its own, so that a new period retrains no network."""
        input:
            predictors="results/work/predictors.nc",
        output:
            "results/work/months.nc",
        log:
            "results/logs/list_months.log",
        benchmark:
            "results/benchmarks/list_months.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            training=reconstruction.training,
            retrieval=reconstruction.retrieval,
            synthetic=study.synthetic,
            code=fingerprint("list_months"),
        script:
            "../scripts/list_months.py"

    rule fit_well_model:
        """Fit the pooled model or a baseline at the wells, for every fit and fold, and map it."""
        input:
            predictors="results/work/predictors.nc",
            fits="results/work/fits.nc",
            months="results/work/months.nc",
        output:
            levels=expand("results/models/{method}/{{model}}/levels.nc", method=reconstruction.interpolation),
            fits=expand("results/models/{method}/{{model}}/fits.nc", method=reconstruction.interpolation),
            weights=expand(
                "results/models/{method}/{{model}}/weights.nc", method=reconstruction.interpolation
            ),
            wells=expand("results/work/at_wells/{method}/{{model}}.nc", method=reconstruction.interpolation),
        log:
            "results/logs/fit_well_model/{model}.log",
        benchmark:
            "results/benchmarks/fit_well_model/{model}.tsv"
        wildcard_constraints:
            model="|".join(WELL_MODELS),
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 20 * input.size_mb),
            runtime=lambda wildcards, input: int(10 + input.size_mb / 5),
        params:
            methods=reconstruction.interpolation,
            synthetic=study.synthetic,
            code=fingerprint("fit_well_model"),
        script:
            "../scripts/fit_well_model.py"

    rule select_model:
        """Score every model at hidden readings, choose the winner and calibrate its intervals."""
        input:
            fits="results/work/fits.nc",
            predictors="results/work/predictors.nc",
            levels=expand("results/models/{candidate}/levels.nc", candidate=CANDIDATES),
            outputs=[
                (
                    f"results/work/at_wells/{name}.nc"
                    if model in WELL_MODELS
                    else f"results/models/{name}/fits.nc"
                )
                for name, model in CANDIDATES.items()
            ],
        output:
            answer="results/work/answer.nc",
            validation="results/work/validation.nc",
        log:
            "results/logs/select_model.log",
        benchmark:
            "results/benchmarks/select_model.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 8 * input.size_mb),
            runtime=15,
        params:
            candidates=list(CANDIDATES),
            synthetic=study.synthetic,
            code=fingerprint("select_model"),
        script:
            "../scripts/select_model.py"

    rule publish_levels:
        """Write the selected levels, and score them against any readings of the retrieval period."""
        input:
            answer="results/work/answer.nc",
            validation="results/work/validation.nc",
            monthly="results/work/monthly.nc",
            fits="results/work/fits.nc",
            predictors="results/work/predictors.nc",
            months="results/work/months.nc",
            region="results/region.nc",
        output:
            levels="results/levels.nc",
            well_levels="results/well_levels.csv",
            scores="results/scores.csv",
            by_year="results/skill_by_year.csv",
            well_scores="results/wells/scores.csv",
            series="results/level_series.csv",
        log:
            "results/logs/publish_levels.log",
        benchmark:
            "results/benchmarks/publish_levels.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 8 * input.size_mb),
            runtime=15,
        params:
            synthetic=study.synthetic,
            code=fingerprint("publish_levels"),
        script:
            "../scripts/publish_levels.py"

    TARGETS["reconstruct"] += rules.publish_levels.output
