if study.simulate:
    SIMULATION_PLAN = "results/work/simulate/plan.safetensors"
    SIMULATION_FITS = "results/work/simulate/fits/{scatteritem}.safetensors"
    SIMULATED_WELLS = "results/work/simulate/wells/{scatteritem}.safetensors"
    SCENARIOS = study.simulate.scenario_settings

    LEVELS_MB = sum(Path(path).stat().st_size for path in study.wells.levels if Path(path).exists()) / 1e6

    # Batches of wells, which `--set-scatter simulate=16` overrules. Their number changes no result.
    scattergather:
        simulate=1 if study.synthetic else min(2 + int(LEVELS_MB / 15), 48),

    rule plan_simulation:
        """Put readings and weather on one axis of days, and find what each predictor does to heads."""
        input:
            **SCREENED_WELL_FILES,
            weather="results/weather.nc",
        output:
            plan=SIMULATION_PLAN,
        log:
            "results/logs/plan_simulation.log",
        benchmark:
            "results/benchmarks/plan_simulation.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(2000 + 20 * input.size_mb),
            runtime=15,
        params:
            settings=study.simulate.plan_settings,
        script:
            "../scripts/plan_simulation.py"

    rule fit_simulator:
        """Score each well of a batch on its later years, and fit it to all of them."""
        input:
            plan=SIMULATION_PLAN,
        output:
            fits=SIMULATION_FITS,
        log:
            "results/logs/fit_simulator/{scatteritem}.log",
        benchmark:
            "results/benchmarks/fit_simulator/{scatteritem}.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 2 * input.size_mb),
            runtime=lambda wildcards, attempt: 30 * attempt,
        script:
            "../scripts/fit_simulator.py"

    rule simulate_wells:
        """Heads, filled records, attribution, droughts, the outlook and scenarios for a batch of wells."""
        input:
            plan=SIMULATION_PLAN,
            fits=gather.simulate(SIMULATION_FITS),
            projections=study.simulate.projections,
        output:
            wells=temp(SIMULATED_WELLS),
        log:
            "results/logs/simulate_wells/{scatteritem}.log",
        benchmark:
            "results/benchmarks/simulate_wells/{scatteritem}.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(3000 + 6 * input.size_mb),
            runtime=lambda wildcards, attempt: 60 * attempt,
        params:
            outlook_months=study.simulate.outlook_months,
            scenarios=SCENARIOS,
            seed=study.seed,
        script:
            "../scripts/simulate_wells.py"

    rule publish_simulation:
        input:
            plan=SIMULATION_PLAN,
            fits=gather.simulate(SIMULATION_FITS),
            wells=gather.simulate(SIMULATED_WELLS),
        output:
            **{name: f"results/simulate/{name}.nc" for name in ("heads", "contributions", "sgi")},
            **{
                name: f"results/simulate/{name}.csv"
                for name in ("scores", "attribution", "recharge", "droughts", "status", "outlook")
                + ("outlook_hindcast", "outlook_scores", "outlook_reliability")
                + ("scenarios",) * bool(SCENARIOS)
            },
            changes=[f"results/simulate/scenarios/{name}.nc" for name in SCENARIOS],
            simulator="results/simulate/simulator.safetensors",
        log:
            "results/logs/publish_simulation.log",
        benchmark:
            "results/benchmarks/publish_simulation.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=lambda wildcards, input: int(1000 + 5 * input.size_mb),
            runtime=30,
        params:
            outlook_months=study.simulate.outlook_months,
            seed=study.seed,
            synthetic=study.synthetic,
        script:
            "../scripts/publish_simulation.py"

    rule draw_simulation:
        input:
            **{
                name: path
                for name, path in rules.publish_simulation.output.items()
                if name not in ("changes", "simulator")
            },
        output:
            **figures(
                "Simulation",
                "simulated_heads",
                "simulation_skill",
                "attribution",
                "drought",
                "seasonal_outlook",
            ),
            **figures("Simulation", *["scenarios"] * bool(SCENARIOS)),
        log:
            "results/logs/draw_simulation.log",
        benchmark:
            "results/benchmarks/draw_simulation.tsv"
        conda:
            ENVIRONMENT
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            **HEADING,
        script:
            "../scripts/draw_simulation.py"

    TARGETS["simulate"] += rules.publish_simulation.output
    TARGETS["report"] += rules.draw_simulation.output
