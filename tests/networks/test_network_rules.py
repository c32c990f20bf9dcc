import re

import yaml

from phreatic.files.netcdf import read_netcdf
from phreatic.files.tables import read_table

MODEL = "results/models/idw/transformer"


def test_search_train_in_two_jobs_and_retrieve_another_period_without_training(tmp_path, run_workflow):
    network = {
        "dim": 4,
        "layers": 1,
        "heads": 1,
        "epochs": 2,
        "jobs": 2,
        "search": {"dim": [2, 4], "pixels": 2},
    }
    reconstruct = {"training": ["2018-10", "2023-10"], "interpolation": "idw", "models": "transformer"}
    config = {section: {"source": "demo"} for section in ("grace", "land", "wells")}
    (tmp_path / "config").mkdir()

    def rules_run(retrieval, *options):
        config["reconstruct"] = reconstruct | {"retrieval": retrieval, "network": network}
        (tmp_path / "config" / "config.yaml").write_text(yaml.safe_dump(config))
        terminal = run_workflow(tmp_path, f"{MODEL}/levels.nc", *options).stdout
        return re.findall(r"^(?:local)?rule (\w+):", terminal, re.MULTILINE), terminal

    rules, terminal = rules_run(["2017-01", "2017-12"])
    assert rules[-4:] == ["search_network", "train_network", "train_network", "retrieve_network"]
    assert "list_months" in rules
    assert "transformer (idw): 100%" in terminal
    levels = read_netcdf(tmp_path / MODEL / "levels.nc")["level_anomaly"]
    assert levels.sizes["time"] == 12 + 61
    wanted = read_netcdf(tmp_path / "results/work/fits.nc")["pixels"].sel(fit="final")
    assert (levels.notnull() == wanted).all()
    assert (read_table(tmp_path / MODEL / "training.csv")["skipped_pixels"] == 0).all()
    assert read_table(tmp_path / MODEL / "search.csv").groupby("fit")["selected"].sum().tolist() == [1, 1, 1]

    assert rules_run(["2016-01", "2017-12"], "--dry-run")[0] == ["list_months", "retrieve_network"]
    network["device"] = "cpu"
    terminal = rules_run(["2017-01", "2017-12"], "--dry-run", "--forcerun", "train_network")[1]
    assert "gpu=0" in terminal and "gpu=1" not in terminal.replace("--resources gpu=1", "")
