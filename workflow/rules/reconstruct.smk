from itertools import product

if study.reconstruct:
    reconstruction = study.reconstruct
    PLAN_FILES = {
        "region": "results/region.nc",
        "predictors": "results/work/predictors.nc",
        "wells": "results/work/wells_in_region.nc",
        "fits": "results/work/fits.nc",
        "months": "results/work/months.nc",
        "weather": "results/weather.nc" if study.weather and reconstruction.own_drivers != [] else [],
    }
    PLAN = reconstruction.of_well_models | {"seed": study.seed}
    model_files = lambda models, *names: expand(
        "results/models/{method}/{model}/{name}.nc",
        method=reconstruction.interpolation,
        model=models,
        name=names or ["levels", "fits", "weights"],
    )

    rule prepare_training:
        """Check the training period and the wells, and decide what each fit may see."""
        input:
            region="results/region.nc",
            drivers="results/work/drivers.nc",
            monthly="results/work/monthly.nc",
            sites="results/wells/sites.csv",
        output:
            predictors=PLAN_FILES["predictors"],
            wells=PLAN_FILES["wells"],
            fits=PLAN_FILES["fits"],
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
            settings=reconstruction.of_training | {"seed": study.seed},
            synthetic=study.synthetic,
        script:
            "../scripts/prepare_training.py"

    rule list_months:
        """Check the retrieval period. A rule of its own, so that a new period retrains no network."""
        input:
            predictors=PLAN_FILES["predictors"],
        output:
            PLAN_FILES["months"],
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
            changes=reconstruction.changes,
            synthetic=study.synthetic,
        script:
            "../scripts/list_months.py"

    rule fit_pooled:
        """Fit the space-time model for every test, and then to every reading."""
        input:
            **PLAN_FILES,
        output:
            maps=model_files(["pooled", "pooled_climatology"]),
            validated="results/work/validated/pooled.safetensors",
            spacetime="results/work/spacetime.safetensors",
        log:
            "results/logs/fit_pooled.log",
        benchmark:
            "results/benchmarks/fit_pooled.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1500 + 15 * input.size_mb),
            runtime=lambda wildcards, input: int(10 + input.size_mb / 5),
        params:
            plan=PLAN,
            folder=lambda wildcards, output: str(Path(output.maps[0]).parents[2]),
            synthetic=study.synthetic,
        script:
            "../scripts/fit_pooled.py"

    rule fit_baselines:
        """Do the same for the simple models that every score stands beside."""
        input:
            **PLAN_FILES,
        output:
            maps=model_files(["climatology", "regression", "straight_line"]),
            validated="results/work/validated/baselines.safetensors",
        log:
            "results/logs/fit_baselines.log",
        benchmark:
            "results/benchmarks/fit_baselines.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 15 * input.size_mb),
            runtime=lambda wildcards, input: int(10 + input.size_mb / 5),
        params:
            plan=PLAN,
            folder=lambda wildcards, output: str(Path(output.maps[0]).parents[2]),
            synthetic=study.synthetic,
        script:
            "../scripts/fit_baselines.py"

    rule select_model:
        """Score every model at hidden readings, choose the one to publish and calibrate its intervals."""
        input:
            **PLAN_FILES,
            validated=[rules.fit_pooled.output.validated, rules.fit_baselines.output.validated],
            spacetime=rules.fit_pooled.output.spacetime,
            network_levels=model_files(reconstruction.networks, "levels"),
            network_fits=model_files(reconstruction.networks, "fits"),
        output:
            model="results/reconstruction.safetensors",
        log:
            "results/logs/select_model.log",
        benchmark:
            "results/benchmarks/select_model.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 4 * input.size_mb),
            runtime=15,
        params:
            plan=PLAN,
            eligible=reconstruction.models,
            networks=list(product(reconstruction.interpolation, reconstruction.networks)),
            synthetic=study.synthetic,
        script:
            "../scripts/select_model.py"

    rule publish_levels:
        """Ask the fitted model for the levels, and write them with their trends and changes."""
        input:
            model=rules.select_model.output.model,
            trends=["results/storage_trends.csv", "results/work/trends/measured.csv"],
        output:
            levels="results/levels.nc",
            well_levels="results/well_levels.csv",
            series="results/level_series.csv",
            trend_maps="results/work/trends/level.nc",
            trend_table="results/work/trends/level.csv",
            change_maps="results/changes.nc",
            change_table="results/changes.csv",
            scores="results/scores.csv",
            by_year="results/skill_by_year.csv",
            well_scores="results/wells/scores.csv",
        log:
            "results/logs/publish_levels.log",
        benchmark:
            "results/benchmarks/publish_levels.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1500 + 12 * input.size_mb),
            runtime=15,
        params:
            changes=reconstruction.changes,
            synthetic=study.synthetic,
        script:
            "../scripts/publish_levels.py"

    CHOICES = {"interpolation": reconstruction.interpolation, "model": reconstruction.models}

    rule score_as_paper:
        """The Yellow River paper's Tables 3 to 5, its tests and its trend maps, by its own protocol."""
        input:
            fits=PLAN_FILES["fits"],
            region="results/region.nc",
            fields=expand("results/interpolation/{method}.nc", method=reconstruction.interpolation),
            targets=expand("results/work/targets/{method}.nc", method=reconstruction.interpolation),
            estimates=model_files(reconstruction.models, "fits"),
            levels=model_files(reconstruction.models, "levels"),
        output:
            pixels="results/paper/pixels.nc",
            scores="results/paper/scores.csv",
            tests="results/paper/tests.csv",
            series="results/paper/series.csv",
            trends="results/work/trends/models.nc",
        log:
            "results/logs/score_as_paper.log",
        benchmark:
            "results/benchmarks/score_as_paper.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 4 * input.size_mb),
            runtime=10,
        params:
            choices=CHOICES,
            synthetic=study.synthetic,
        script:
            "../scripts/score_as_paper.py"

    TARGETS["reconstruct"] += rules.publish_levels.output + rules.score_as_paper.output
