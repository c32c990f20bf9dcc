"""How the config's and the tables' names are written for a reader."""

_LABELS = {
    "idw": "IDW",
    "transformer_kfea": "Transformer-KFEA",
    "dsff_transformer": "DSFF-Transformer",
    "dsff_transformer_kfea": "DSFF-Transformer-KFEA",
    "lstm": "LSTM",
    "gru": "GRU",
    "stgpm": "STGPM",
    "stgpm_no_graph": "STGPM, no graph",
    "stgpm_one_scale": "STGPM, one scale",
    "stgpm_no_branch_attention": "STGPM, no branch attention",
    "stgpm_no_cross_attention": "STGPM, no cross attention",
    "trees": "Boosted trees",
    "blend": "Selected blend",
    "tws": "Total water storage",
    "gws": "Groundwater storage",
    "level": "Groundwater level",
    "measured_level": "Level measured at wells",
}
TESTS = {
    "hidden_months": "Hidden months",
    "hidden_wells": "Hidden wells",
    "hidden_early_years": "Hidden at half the wells",
    "retrieval": "Retrieval period",
}


def label(name: str) -> str:
    parts = dict.fromkeys(name.split("+"))
    return " + ".join(_LABELS.get(part, part.replace("_", " ").capitalize()) for part in parts)


def area_label(area: str) -> str:
    """Zones keep the user's own spelling."""
    return "Whole region" if area == "region" else area
