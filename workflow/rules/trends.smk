if study.grace:
    # The `storage` target trains nothing, so level trends join these in a rule of their own.
    STORAGE_MAPS = f"results/{'storage_trends' if study.reconstruct else 'trends'}.nc"
    STORAGE_TABLE = f"results/{'storage_trends' if study.wells else 'trends'}.csv"

    rule estimate_storage_trends:
        """Trends of storage, and its series and volumes by area."""
        input:
            storage="results/storage.nc",
            region="results/region.nc",
        output:
            maps=STORAGE_MAPS,
            table=STORAGE_TABLE,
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
        script:
            "../scripts/estimate_storage_trends.py"

    TARGETS["storage"] += rules.estimate_storage_trends.output


if study.wells:

    rule measure_trends:
        """Trends of each well, each zone and the region, from the readings alone."""
        input:
            monthly="results/work/monthly.nc",
            region="results/region.nc" if study.region else [],
        output:
            areas="results/wells/area_trends.csv",
            wells="results/wells/trends.csv",
        log:
            "results/logs/measure_trends.log",
        benchmark:
            "results/benchmarks/measure_trends.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 10 * input.size_mb),
            runtime=10,
        params:
            months=study.reconstruct and study.reconstruct.months,
            max_distance_km=study.reconstruct.max_distance_km if study.reconstruct else 150,
            synthetic=study.synthetic,
        script:
            "../scripts/measure_trends.py"

    TARGETS["wells"] += rules.measure_trends.output
    TABLES, MAPS = [STORAGE_TABLE] if study.grace else [], []
    if study.reconstruct:
        TABLES += ["results/work/trends/level.csv", "results/work/trends/measured.csv"]
        MAPS += [STORAGE_MAPS, "results/work/trends/level.nc", "results/work/trends/models.nc"]

        # Over the reconstruction's own months, which may be known only once GRACE has been read.
        use rule measure_trends as measure_trends_beside_levels with:
            input:
                monthly="results/work/monthly.nc",
                region="results/region.nc",
                months="results/work/months.nc",
            output:
                areas="results/work/trends/measured.csv",
            log:
                "results/logs/measure_trends_beside_levels.log",
            benchmark:
                "results/benchmarks/measure_trends_beside_levels.tsv"

    else:
        TABLES.append(rules.measure_trends.output.areas)

    rule estimate_level_trends:
        """Set the trends of levels beside those of storage."""
        input:
            tables=TABLES,
            maps=MAPS,
        output:
            **({"maps": "results/trends.nc"} if MAPS else {}),
            table="results/trends.csv",
        log:
            "results/logs/estimate_level_trends.log",
        benchmark:
            "results/benchmarks/estimate_level_trends.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            synthetic=study.synthetic,
        script:
            "../scripts/estimate_level_trends.py"

    TARGETS[
        "reconstruct" if study.reconstruct else "storage" if study.grace else "wells"
    ] += rules.estimate_level_trends.output
