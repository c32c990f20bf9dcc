from dataclasses import replace

import pytest
import yaml

from phreatic.demo.basin import synthetic_basin, write_basin

ODD_NAMES = ["<script>", "=1+1", "趵突泉", "कुआँ", "</script><b>$x^$ & co"]
CONFIG = {
    "name": "Tom & Jerry's <basin>",
    **{section: {"source": "demo"} for section in ("grace", "land", "wells", "weather")},
    "reconstruct": {
        "training": ["2018-10", "2023-10"],
        "retrieval": ["2012-01", "2018-09"],
        "interpolation": "idw",
    },
    "forecast": {"test": ["2023-01-01", "2023-10-31"], "horizon": 3, "models": "ridge"},
    "simulate": {"scenarios": {"dry": {"precipitation": 0.8}}},
    "water_table": {"months": ["2019-04", "2021-10", "2023-04"], "specific_yield": 0.1},
}


@pytest.fixture(scope="session")
def odd_names():
    return ODD_NAMES


@pytest.fixture(scope="session")
def results(run_workflow, tmp_path_factory):
    """The results of all four jobs on a small demo basin whose first wells and zones have awkward names."""
    study, basin = tmp_path_factory.mktemp("odd-names"), synthetic_basin(wells=16)
    names = {"well_id": dict(zip(basin.wells["well_id"], ODD_NAMES, strict=False))}
    zones = dict(zip(ODD_NAMES, basin.zones.values(), strict=False))
    basin = replace(basin, wells=basin.wells.replace(names), levels=basin.levels.replace(names), zones=zones)
    (study / "config").mkdir()
    (study / "config" / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    run_workflow(study, "make_demo")
    write_basin(basin, study / "results" / "demo")
    for table in (study / "results" / "demo").glob("*.csv"):  # as a user's own file would spell it
        table.write_bytes(table.read_bytes().replace(b"'=1+1", b"=1+1"))
    run_workflow(study)
    return study / "results"
