from phreatic.config.network import NETWORKS
from phreatic.reconstruct.networks.architectures import ARCHITECTURES, MAX_THREADS, host_memory_mb

if study.reconstruct and study.reconstruct.networks:
    network = study.reconstruct.network
    PARTS = [f"{part}-of-{network.jobs}" for part in range(1, network.jobs + 1)]
    SCHEDULE = network.model_dump(include={"epochs", "patience", "dropout"}) | {"seed": study.seed}
    # Jobs on several cards share the cores.
    cards = workflow.global_resources["gpu"].value if "gpu" in workflow.global_resources else 1
    cores = min(CPUS, workflow.resource_settings.cores or CPUS)
    NETWORK_THREADS = max(1, min(MAX_THREADS, cores // max(1, cards)))

    rule train_network:
        """Train a network at each pixel, for every fit. A stopped job resumes from its finished chunks."""
        input:
            predictors="results/work/predictors.nc",
            targets="results/work/targets/{interpolation}.nc",
            # So that a wrong retrieval period stops the run before training, and a new one retrains nothing.
            checked=ancient("results/work/months.nc"),
            search=["results/models/{interpolation}/{model}/search.csv"] if network.search else [],
        output:
            weights=directory("results/models/{interpolation}/{model}/weights/{part}-of-{parts}"),
            fits="results/work/networks/{interpolation}/{model}/{part}-of-{parts}.nc",
        log:
            "results/logs/train_network/{interpolation}/{model}/{part}-of-{parts}.log",
        benchmark:
            "results/benchmarks/train_network/{interpolation}/{model}/{part}-of-{parts}.tsv"
        wildcard_constraints:
            model="|".join(NETWORKS),
            part=r"\d+",
            parts=r"\d+",
        conda:
            ENVIRONMENT
        threads: NETWORK_THREADS
        resources:
            gpu=int(network.device != "cpu"),
            mem_mb=lambda wildcards, input, threads: int(4000 + 10 * input.size_mb)
            + host_memory_mb(network.candidates(wildcards.model), threads),
            runtime=lambda wildcards, input, attempt: attempt
            * min(720, int(30 + 5 * input.size_mb / network.jobs)),
        params:
            candidates=lambda wildcards: network.candidates(wildcards.model),
            schedule=SCHEDULE,
            precision=network.precision,
            chunks=lambda wildcards, output: output.fits.removesuffix(".nc"),
            synthetic=study.synthetic,
            code=fingerprint("train_network"),
        script:
            "../scripts/train_network.py"

    rule retrieve_network:
        """Estimate every month from a network's saved weights."""
        input:
            predictors="results/work/predictors.nc",
            fits="results/work/fits.nc",
            months="results/work/months.nc",
            weights=expand("results/models/{{interpolation}}/{{model}}/weights/{part}", part=PARTS),
            parts=expand("results/work/networks/{{interpolation}}/{{model}}/{part}.nc", part=PARTS),
        output:
            levels="results/models/{interpolation}/{model}/levels.nc",
            fits="results/models/{interpolation}/{model}/fits.nc",
            training="results/models/{interpolation}/{model}/training.csv",
            attention="results/models/{interpolation}/{model}/attention.nc",
        log:
            "results/logs/retrieve_network/{interpolation}/{model}.log",
        benchmark:
            "results/benchmarks/retrieve_network/{interpolation}/{model}.tsv"
        wildcard_constraints:
            model="|".join(name for name in NETWORKS if ARCHITECTURES[name].has_attention),
        conda:
            ENVIRONMENT
        threads: NETWORK_THREADS
        resources:
            mem_mb=lambda wildcards, threads: 3000
            + host_memory_mb(network.candidates(wildcards.model), threads),
            runtime=30,
        params:
            synthetic=study.synthetic,
        script:
            "../scripts/retrieve_network.py"

    use rule retrieve_network as retrieve_lstm with:
        output:
            levels="results/models/{interpolation}/{model}/levels.nc",
            fits="results/models/{interpolation}/{model}/fits.nc",
            training="results/models/{interpolation}/{model}/training.csv",
        wildcard_constraints:
            model="|".join(name for name in NETWORKS if not ARCHITECTURES[name].has_attention),

    if network.search:

        rule search_network:
            """Try every combination of settings on a sample of pixels."""
            input:
                predictors="results/work/predictors.nc",
                targets="results/work/targets/{interpolation}.nc",
                checked=ancient("results/work/months.nc"),
            output:
                "results/models/{interpolation}/{model}/search.csv",
            log:
                "results/logs/search_network/{interpolation}/{model}.log",
            benchmark:
                "results/benchmarks/search_network/{interpolation}/{model}.tsv"
            wildcard_constraints:
                model="|".join(NETWORKS),
            conda:
                ENVIRONMENT
            threads: NETWORK_THREADS
            resources:
                gpu=int(network.device != "cpu"),
                mem_mb=lambda wildcards, input, threads: int(4000 + 10 * input.size_mb)
                + host_memory_mb(network.candidates(wildcards.model), threads),
                runtime=lambda wildcards, attempt: attempt
                * (10 + len(network.candidates(wildcards.model)) * network.search.pixels // 15),
            params:
                candidates=lambda wildcards: network.candidates(wildcards.model),
                pixels=network.search.pixels,
                schedule=SCHEDULE,
                precision=network.precision,
                chunks="results/work/networks/{interpolation}/{model}/search",
                synthetic=study.synthetic,
                code=fingerprint("search_network"),
            script:
                "../scripts/search_network.py"

    TARGETS["reconstruct"] += expand(
        "results/models/{interpolation}/{model}/levels.nc",
        interpolation=study.reconstruct.interpolation,
        model=study.reconstruct.networks,
    )
