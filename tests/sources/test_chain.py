"""The workflow from an empty cache to trends, against the test server."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml
from data_server import TOKEN
from product_files import months

MONTHS = months("2005-01", "2007-12")
TARGETS = ["results/trends.nc", "results/provenance.json"]


@pytest.fixture
def study(tmp_path, publish_csr):
    config = {
        "region": {"bounds": [2, 2, 4, 4]},
        "grace": {"source": "csr"},
        "land": {"source": "noah"},
        "downloads": {
            "period": ["2005-01", "2007-12"],
            "urls": {"csr": publish_csr(MONTHS.delete(17))},
            "connections": 1,
        },
    }
    (tmp_path / "study/config").mkdir(parents=True)
    (tmp_path / "study/config/config.yaml").write_text(yaml.safe_dump(config))
    return tmp_path / "study"


def test_missing_credentials_stop_the_run_before_any_job(server, study, run_workflow, monkeypatch):
    monkeypatch.delenv("EARTHDATA_TOKEN")
    done = run_workflow(study, *TARGETS, check=False)
    assert done.returncode and "Get a free Earthdata login" in done.stdout and "Traceback" not in done.stdout
    assert not server.requests and not (study / "results/region.nc").exists()


def test_chain_survives_a_kill_a_login_page_and_a_failing_server(server, study, publish_noah, run_workflow):
    granules = publish_noah(MONTHS)
    server.faults.update(
        {granules[10]: ["stall"], granules[20]: ["login"], granules[30]: [503], "csr.nc": [500]}
    )

    command = [sys.executable, "-m", "snakemake", *TARGETS, "--directory", study, "--cores", "2"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], start_new_session=True) as run:
        has_stalled = server.stalling.wait(120)
        os.killpg(run.pid, signal.SIGKILL)
    assert has_stalled
    run_workflow(study, "--unlock")

    refused = run_workflow(study, *TARGETS, check=False)
    assert refused.returncode and "sent a web page in place of the data" in refused.stdout
    finished = run_workflow(study, *TARGETS)

    assert sorted(name for name, _ in server.requests if name in granules) == sorted(
        [*granules, granules[10]]
    )
    trends = xr.load_dataset(study / "results/trends.nc")
    np.testing.assert_allclose(trends.gws_trend.sel(lat=slice(2, 4), lon=slice(2, 4)), -3, atol=0.02)
    record = json.loads((study / "results/provenance.json").read_text())
    assert [file["name"] for file in record["inputs"] if file["role"] == "land"] == granules
    assert record["config"]["grace"]["source"] == ["csr"] and "phreatic" in record["software"]
    written = b"".join(file.read_bytes() for file in study.rglob("*") if file.is_file())
    assert TOKEN.encode() not in written and TOKEN not in refused.stdout + finished.stdout
