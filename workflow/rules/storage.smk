if study.region:

    rule define_region:
        input:
            [file for file in (study.region.outline, study.region.zones) if file],
        output:
            grid="results/region.nc",
            shapes="results/region.geojson",
        log:
            "results/logs/define_region.log",
        benchmark:
            "results/benchmarks/define_region.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            shapes=study.region.model_dump(exclude={"resolution"}),
            resolution=study.region.resolution,
            synthetic=study.synthetic,
        script:
            "../scripts/define_region.py"


if study.grace:
    TARGETS["storage"] += ["results/storage.nc", "results/gapfill_scores.csv"]

    rule read_grace:
        input:
            grid="results/region.nc",
            files=lambda wildcards: study.grace.files[wildcards.source],
        output:
            "results/work/grace/{source}.nc",
        log:
            "results/logs/read_grace/{source}.log",
        benchmark:
            "results/benchmarks/read_grace/{source}.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=2000,
            runtime=15,
        params:
            unit=lambda wildcards: study.grace.unit_of(wildcards.source),
            synthetic=study.synthetic,
        script:
            "../scripts/read_grace.py"

    rule read_land:
        input:
            grid="results/region.nc",
            files=lambda wildcards: study.land.files[wildcards.source],
        output:
            "results/work/land/{source}.nc",
        log:
            "results/logs/read_land/{source}.log",
        benchmark:
            "results/benchmarks/read_land/{source}.tsv"
        conda:
            ENVIRONMENT
        threads: lambda wildcards: 1 if wildcards.source == "demo" else min(CPUS, 4)
        resources:
            mem_mb=4000,
            runtime=30,
        params:
            synthetic=study.synthetic,
        script:
            "../scripts/read_land.py"

    rule derive_storage:
        input:
            grid="results/region.nc",
            grace=expand("results/work/grace/{source}.nc", source=study.grace.source),
            land=expand("results/work/land/{source}.nc", source=study.land.source),
            stores=list(study.storage.stores.values()),
        output:
            storage="results/storage.nc",
            drivers="results/work/drivers.nc",
        log:
            "results/logs/derive_storage.log",
        benchmark:
            "results/benchmarks/derive_storage.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 5 * input.size_mb),
            runtime=15,
        params:
            stores=study.storage.stores,
            layout=study.storage.layout,
            gapfill=study.storage.gapfill,
            smoothing_km=study.storage.smoothing_km,
            gain_factors=study.grace.gain_factors,
            synthetic=study.synthetic,
        script:
            "../scripts/derive_storage.py"

    rule score_gap_filling:
        input:
            "results/storage.nc",
        output:
            "results/gapfill_scores.csv",
        log:
            "results/logs/score_gap_filling.log",
        benchmark:
            "results/benchmarks/score_gap_filling.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=2000,
            runtime=5,
        params:
            synthetic=study.synthetic,
        script:
            "../scripts/score_gap_filling.py"
