"""How the forecast models learned, and what they rely on."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from phreatic.report import style
from phreatic.report.lettering import number, shorten
from phreatic.report.names import label
from phreatic.report.plate import COLUMN_IN, PAGE_IN, Plate

TOP_FEATURES, VALUE_CLASSES = 12, 5


def loss_curves(losses: pd.DataFrame) -> Plate:
    networks = dict(list(losses.groupby("model", sort=False)))
    plate = Plate("how the networks learned", PAGE_IN if len(networks) > 1 else COLUMN_IN)
    axes = plate.panels(len(networks), 3, 1.1)
    for ax, rows in zip(axes, networks.values(), strict=True):
        ax.plot(rows["epoch"], rows["training_loss"], ".-", label="Training")
        ax.plot(rows["epoch"], rows["validation_loss"], ".--", label="Validation")
        ax.set(xlabel="Epoch", ylabel="Loss (dimensionless)")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    style.set_titles(axes, map(label, map(str, networks)))
    return plate


def ablations(scores: pd.DataFrame) -> Plate:
    """STGPM beside its variants that each lack one module, at the first and the last horizon."""
    whole = scores["model"].isin(scores["ablation_of"].dropna())
    variants = scores[(scores["test"] == "test") & (whole | scores["ablation_of"].notna())]
    horizons = sorted(set(variants["horizon"].agg(["min", "max"])))
    plate = Plate("STGPM without each of its modules")
    axes = plate.panels(len(horizons), 2, 1.1, share="y")
    for ax, horizon in zip(axes, horizons, strict=True):
        rows = variants[variants["horizon"] == horizon].sort_values("model", ascending=False)
        colours = np.where(rows["ablation_of"].isna(), style.BLUE, style.SKY)
        bars = ax.barh(rows["model"].map(label), rows["skill"], color=colours)
        ax.bar_label(bars, fmt=lambda skill: number(skill, 2), padding=2)
        ax.axvline(0, color="black", linewidth=0.6)
        ax.margins(x=0.2)
        ax.set_xlabel("Skill over persistence, median over wells")
    style.set_titles(axes, [f"Week {horizon}" for horizon in horizons])
    return plate


def shap_summary(shap: pd.DataFrame) -> Plate:
    """For each model, its most used inputs: their mean effect, and their effect on each forecast."""
    subject = "what next week's forecast relies on"
    if shap.empty:
        return style.notice(subject, "No model has SHAP values.")
    models = dict(list(shap.groupby("model", sort=False)))
    plate, jitter = Plate(subject), np.random.default_rng(0)
    colours, titles = style.colours("cividis", VALUE_CLASSES), []
    for model, rows in models.items():
        effect = rows["shap_m"].abs().groupby(rows["feature"]).mean().nlargest(TOP_FEATURES)[::-1]
        bars, swarm = plate.panels(2, 2, 0.1 + 0.115 * len(effect))
        bars.hlines(range(len(effect)), 0, effect.to_numpy(), style.BLUE, linewidth=6)
        bars.set_yticks(range(len(effect)), [shorten(name.replace("_", " "), 36) for name in effect.index])
        bars.set(xlim=(0, None), ylim=(-0.6, len(effect) - 0.4), xlabel="Mean absolute SHAP value (m)")
        rows = rows[rows["feature"].isin(effect.index)]
        height = effect.index.get_indexer(rows["feature"]) + jitter.uniform(-0.3, 0.3, len(rows))
        rank = rows.groupby("feature")["value"].rank(pct=True).fillna(0.5).to_numpy()
        for at in range(VALUE_CLASSES):
            own = np.ceil(rank * VALUE_CLASSES) == at + 1
            look: dict[str, Any] = {"color": colours(at), "markersize": 2, "markeredgewidth": 0}
            swarm.plot(rows["shap_m"].to_numpy()[own], height[own], "o", **look)
        swarm.axvline(0, color="black", linewidth=0.5)
        swarm.set(ylim=bars.get_ylim(), yticks=[], xlabel="SHAP value: effect on next week's head (m)")
        titles += [f"{label(str(model))}: {view}" for view in ("mean effect", "each forecast")]
    style.set_titles(plate.axes, titles)
    plate.colour_bar(ScalarMappable(Normalize(0, 100), colours), "The input's value (percentile)")
    return plate
