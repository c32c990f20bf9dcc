"""How the forecast models learned, and what they rely on."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phreatic.report import style
from phreatic.report.names import label

TOP_FEATURES = 12


def loss_curves(losses: pd.DataFrame) -> Figure:
    networks = dict(list(losses.groupby("model", sort=False)))
    figure, axes = style.panels(
        len(networks), 3, style.PAGE_IN if len(networks) > 1 else style.COLUMN_IN, 1.6
    )
    for ax, rows in zip(axes, networks.values(), strict=True):
        ax.plot(rows["epoch"], rows["training_loss"], ".-", label="Training")
        ax.plot(rows["epoch"], rows["validation_loss"], ".--", label="Validation")
        ax.set(xlabel="Epoch", ylabel="Loss (dimensionless)")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    style.set_titles(axes, map(label, map(str, networks)))
    style.legend_below(figure)
    return figure


def ablations(scores: pd.DataFrame) -> Figure:
    """STGPM beside its variants that each lack one module, at the first and the last horizon."""
    whole = scores["model"].isin(scores["ablation_of"].dropna())
    variants = scores[(scores["test"] == "test") & (whole | scores["ablation_of"].notna())]
    horizons = sorted(set(variants["horizon"].agg(["min", "max"])))
    figure, axes = style.panels(len(horizons), 2, style.PAGE_IN, 1.3, sharey=True)
    for ax, horizon in zip(axes, horizons, strict=True):
        rows = variants[variants["horizon"] == horizon].sort_values("model", ascending=False)
        colours = np.where(rows["ablation_of"].isna(), style.BLUE, style.SKY)
        ax.bar_label(ax.barh(rows["model"].map(label), rows["skill"], color=colours), fmt="%.2f", padding=2)
        ax.axvline(0, color="black", linewidth=0.6)
        ax.margins(x=0.15)
        ax.set_xlabel("Skill over persistence, median over wells")
    style.set_titles(axes, [f"Week {horizon}" for horizon in horizons])
    return figure


def shap_summary(shap: pd.DataFrame) -> Figure:
    """For each model, its most used inputs: their mean effect, and their effect on each forecast."""
    if shap.empty:
        return style.notice("No model has SHAP values.")
    models = dict(list(shap.groupby("model", sort=False)))
    figure, axes = style.panels(2 * len(models), 2, style.PAGE_IN, 2.2)
    jitter = np.random.default_rng(0)
    for bars, swarm, rows in zip(axes[::2], axes[1::2], models.values(), strict=True):
        effect = rows["shap_m"].abs().groupby(rows["feature"]).mean().nlargest(TOP_FEATURES)[::-1]
        bars.barh(effect.index.str.replace("_", " "), effect, color=style.BLUE)
        bars.xaxis.set_major_locator(MaxNLocator(4))
        bars.set_xlabel("Mean absolute SHAP value (m)")
        rows = rows[rows["feature"].isin(effect.index)]
        height = effect.index.get_indexer(rows["feature"]) + jitter.uniform(-0.3, 0.3, len(rows))
        rank = 100 * rows.groupby("feature")["value"].rank(pct=True).fillna(0.5)
        dots = swarm.scatter(
            rows["shap_m"], height, 4, rank, cmap="cividis", vmin=0, vmax=100, linewidths=0, rasterized=True
        )
        swarm.axvline(0, color="black", linewidth=0.5)
        swarm.set(ylim=bars.get_ylim(), yticks=[], xlabel="SHAP value: effect on next week's head (m)")
        figure.colorbar(dots, ax=swarm, label="The input's value (percentile)", aspect=30)
    style.set_titles(
        axes,
        [f"{label(str(model))}: {view}" for model in models for view in ("mean effect", "each forecast")],
    )
    return figure
