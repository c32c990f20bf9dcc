"""How long the per-pixel networks will train, and how much room their weights will take."""

from typing import Any

import numpy as np

from phreatic.reconstruct.networks.architectures import MAX_THREADS


def check_networks(settings: Any, plan: Any) -> None:
    from loky import cpu_count  # these are slow to load

    from phreatic.reconstruct.networks.cost import FitSize, training_cost
    from phreatic.reconstruct.paper.maps import mappable_anomalies

    network, wells, fits = settings.network, plan.fits.isel(well=plan.fits.fold.values >= 0), []
    for fit in (wells.sel(fit=name) for name in wells.fit.values):
        mapped = np.isfinite(mappable_anomalies(fit.level_m.where(fit.seen).values, wells.points)).any(axis=1)
        fits.append(FitSize(int(fit.pixels.sum()), np.flatnonzero(mapped)))
    cores, maps = min(MAX_THREADS, cpu_count()), len(settings.interpolation)
    setting = network.search.pixels if network.search else 0, fits, plan.predictors.sizes["predictor"]

    def duration(epoch_s: float) -> str:
        longest, shortest = (
            _spoken(maps * epoch_s * epochs)
            for epochs in (network.epochs, min(network.epochs, network.patience + 1))
        )
        if network.search:
            return f"up to {longest}"
        return f"about {longest}" if shortest == longest else f"{shortest} to {longest}"

    costs = []
    for model in settings.networks:
        costs.append(
            cost := training_cost(model, network.candidates(model), *setting, network.precision, cores)
        )
        print(f"  {model}: {maps * cost.networks:,} networks, {duration(cost.epoch_s)}")
    weights_gb = maps * int(plan.fits.mapped.sum()) * sum(cost.bytes_per_pixel for cost in costs) / 1e9
    print(
        f"  Expected training time: {duration(sum(cost.epoch_s for cost in costs))}, as pixels stop early or "
        f"late, on {cores} of this machine's cores and no GPU. The weights will take {weights_gb:.2g} GB."
    )


def _spoken(seconds: float) -> str:
    for unit, length, fewest in (("days", 86_400, 2), ("h", 3600, 1.5), ("min", 60, 1)):
        if (count := seconds / length) >= fewest:
            return f"{count:.{int(count < 10)}f} {unit}"
    return f"{max(seconds, 1):.0f} s"
