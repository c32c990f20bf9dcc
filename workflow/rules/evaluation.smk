if study.grace:
    # The `storage` target trains nothing, so level trends join these in a rule of their own.
    STORAGE_TRENDS = "storage_trends" if study.reconstruct else "trends"

    rule estimate_storage_trends:
        """Trends of storage, and its series and volumes by area."""
        input:
            storage="results/storage.nc",
            region="results/region.nc",
        output:
            maps=f"results/{STORAGE_TRENDS}.nc",
            table=f"results/{STORAGE_TRENDS}.csv",
            series="results/storage_series.csv",
        log:
            "results/logs/estimate_storage_trends.log",
        benchmark:
            "results/benchmarks/estimate_storage_trends.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 15 * input.size_mb),
            runtime=10,
        params:
            synthetic=study.synthetic,
            code=fingerprint("estimate_storage_trends"),
        script:
            "../scripts/estimate_storage_trends.py"

    TARGETS["storage"] += rules.estimate_storage_trends.output


if study.reconstruct:
    CHOICES = {"interpolation": study.reconstruct.interpolation, "model": study.reconstruct.models}

    rule estimate_level_trends:
        """Trends of the reconstruction and of each model, beside those of storage."""
        input:
            levels="results/levels.nc",
            models=expand("results/models/{interpolation}/{model}/levels.nc", **CHOICES),
            storage="results/storage.nc",
            region="results/region.nc",
            maps="results/storage_trends.nc",
            table="results/storage_trends.csv",
        output:
            maps="results/trends.nc",
            table="results/trends.csv",
        log:
            "results/logs/estimate_level_trends.log",
        benchmark:
            "results/benchmarks/estimate_level_trends.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 4 * input.size_mb),
            runtime=10,
        params:
            choices=CHOICES,
            synthetic=study.synthetic,
            code=fingerprint("estimate_level_trends"),
        script:
            "../scripts/estimate_level_trends.py"

    rule score_as_paper:
        """The Yellow River paper's Tables 3 to 5 and its tests, by its own protocol."""
        input:
            fits="results/work/fits.nc",
            region="results/region.nc",
            fields=expand("results/interpolation/{interpolation}.nc", interpolation=CHOICES["interpolation"]),
            targets=expand("results/work/targets/{interpolation}.nc", interpolation=CHOICES["interpolation"]),
            estimates=expand("results/models/{interpolation}/{model}/fits.nc", **CHOICES),
            levels=expand("results/models/{interpolation}/{model}/levels.nc", **CHOICES),
        output:
            pixels="results/paper/pixels.nc",
            scores="results/paper/scores.csv",
            tests="results/paper/tests.csv",
            series="results/paper/series.csv",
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
            code=fingerprint("score_as_paper"),
        script:
            "../scripts/score_as_paper.py"

    TARGETS["reconstruct"] += rules.estimate_level_trends.output + rules.score_as_paper.output
