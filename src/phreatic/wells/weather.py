"""Weather tables."""

import pandas as pd


def read_weather(paths, wells, **layout):
    table = pd.read_csv(paths[0], dtype={"well_id": "str"}, parse_dates=["date"])
    table = table.drop(columns="data", errors="ignore")
    return table.assign(start=table["date"], available=table["date"])
