# Both methods are always mapped: their scores compare, and listing the other later retrains nothing.
METHODS = ["kriging", "idw"]

if study.reconstruct:

    rule interpolate_wells:
        """Map the wells' monthly anomalies by kriging and IDW, and score both at hidden wells."""
        input:
            fits="results/work/fits.nc",
        output:
            maps=expand("results/interpolation/{method}.nc", method=METHODS),
            targets=expand("results/work/targets/{method}.nc", method=METHODS),
            scores="results/interpolation/scores.csv",
        log:
            "results/logs/interpolate_wells.log",
        benchmark:
            "results/benchmarks/interpolate_wells.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 50 * input.size_mb),
            runtime=lambda wildcards, input: int(5 + input.size_mb / 2),
        params:
            methods=METHODS,
            variogram=study.reconstruct.variogram,
            seed=study.seed,
            synthetic=study.synthetic,
        script:
            "../scripts/interpolate_wells.py"

    TARGETS["reconstruct"] += rules.interpolate_wells.output.maps + [rules.interpolate_wells.output.scores]
