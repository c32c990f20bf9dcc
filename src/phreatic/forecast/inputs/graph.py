"""The nearest-neighbour graph of the wells."""

import numpy as np
import pandas as pd

from phreatic.interpolation.distance import nearest

# Nested piezometers share one spot, and would otherwise take all the weight.
MIN_DISTANCE_KM = 0.05


def link_wells(points: np.ndarray, established: np.ndarray, count: int) -> pd.DataFrame:
    """Edges `well, neighbour, distance_km, weight`; each well's inverse-distance weights sum to one.

    Edges between established wells run both ways. Any other well only listens to its nearest
    established ones, so that adding it changes nothing for them.
    """
    if np.isnan(points).any() or not established.any():  # each well is then its own neighbour
        well = np.arange(len(points))
        return pd.DataFrame({"well": well, "neighbour": well, "distance_km": 0.0, "weight": 1.0})
    sources = np.flatnonzero(established)
    distance_km, index = nearest(points, points[sources], count + 1)
    well = np.repeat(np.arange(len(points)), index.shape[1])
    edges = pd.DataFrame(
        {"well": well, "neighbour": sources[index.ravel()], "distance_km": distance_km.ravel()}
    )
    if len(sources) > 1:  # a lone well is its own neighbour
        edges = edges[edges["well"] != edges["neighbour"]]
    edges = edges.groupby("well").head(count)
    returns = edges[established[edges["well"]]].rename(columns={"well": "neighbour", "neighbour": "well"})
    edges = pd.concat([edges, returns]).drop_duplicates(["well", "neighbour"])
    edges = edges.sort_values(["well", "distance_km", "neighbour"], ignore_index=True)
    closeness = 1 / edges["distance_km"].clip(lower=MIN_DISTANCE_KM)
    return edges.assign(weight=closeness / closeness.groupby(edges["well"]).transform("sum"))


def adjacency(edges: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Neighbours and weights shaped (well, rank). Short rows repeat their last neighbour at zero weight."""
    table = edges.assign(rank=edges.groupby("well").cumcount()).pivot(index="well", columns="rank")
    return table["neighbour"].ffill(axis=1).to_numpy(int), table["weight"].fillna(0).to_numpy()
