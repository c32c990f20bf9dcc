import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from phreatic.cli import main
from phreatic.demo.basin import synthetic_basin, write_basin

ROOT = Path(__file__).parents[2]
CONFIG = """
region: {outline: data/outline.geojson}
grace: {source: file, path: data/grace.nc}
land: {source: file, path: data/gldas.nc}
wells: {sites: data/wells.csv, levels: data/levels.csv, measure: depth, unit: m}
weather: {path: data/weather.csv}
reconstruct: {training: [2018-10, 2023-10], retrieval: [2003-04, 2018-09]}
forecast: {test: [2022-11-01, 2023-10-31]}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    main(["init", str(folder)])
    write_basin(synthetic_basin(), folder / "data")
    return folder


@pytest.fixture
def check(study, capsys):
    def check(config, *options):
        (study / "config/config.yaml").write_text(config)
        return main(["check", str(study), *map(str, options)]), "".join(capsys.readouterr())

    return check


def test_init_replaces_nothing(tmp_path, capsys):
    assert main(["init", str(tmp_path)]) == 0
    assert main(["check", str(tmp_path)]) == 1
    assert "measure is missing" in capsys.readouterr().err
    for name in ("config/config.yaml", "Snakefile"):
        (tmp_path / name).write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert main(["init", "--demo", str(tmp_path)]) == 1
    assert main(["init", str(tmp_path / "Snakefile")]) == 1
    assert (tmp_path / "config/config.yaml").read_text() == (tmp_path / "Snakefile").read_text() == "mine"


def test_check_tells_what_it_found_and_writes_nothing(check, study):
    status, said = check(CONFIG)
    assert status == 0
    assert "readings of 40 wells" in said
    assert "set aside: flat line" in said
    assert not (study / "results").exists()


def test_the_tutorials_config_passes_the_check_that_it_shows(check):
    page = (ROOT / "docs/tutorial.md").read_text()
    status, said = check("".join(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)))
    assert status == 0
    shown = re.search(r"\$ phreatic check\n(.*?)```", page, re.DOTALL)[1].splitlines()
    assert set(shown) - set(said.splitlines()) == {"..."}
    assert "40 wells will be simulated" in said
    assert "2 maps from 2019-04 to 2023-04" in said


def test_check_finds_several_problems_at_once(check):
    status, said = check(
        CONFIG.replace("2003-04", "1990-01").replace("[2022-11-01, 2023", "[2040-11-01, 2041")
    )
    assert status == 1
    assert "PROBLEM: reconstruct.retrieval" in said
    assert "PROBLEM: forecast.test" in said


def test_check_lays_config_files_over_the_studys_own_in_order(check, study, tmp_path):
    smaller = tmp_path / "smaller.yaml"
    smaller.write_text("reconstruct: {models: [lstm], network: {lstm_dim: 4}}")
    paper = study / "config/papers/yellow-river.yaml"
    status, said = check(CONFIG, "--configfile", paper, smaller)
    assert status == 0
    assert "lstm: " in said and "transformer" not in said
    assert "Expected training time" in said

    # The study's other keys of that section stay.
    status, said = check(CONFIG.replace("2003-04", "1990-01"), "--configfile", paper)
    assert status == 1
    assert "PROBLEM: reconstruct.retrieval" in said


def test_check_names_a_config_file_that_is_missing(check, tmp_path):
    status, said = check(CONFIG, "--configfile", tmp_path / "absent.yaml")
    assert status == 1
    assert "absent.yaml. Give --configfile" in said


def test_check_lists_downloads_and_missing_logins(check, monkeypatch, tmp_path):
    for name in ("EARTHDATA_TOKEN", "EARTHDATA_USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "absent"))
    status, said = check("region: {bounds: [0, 0, 1, 1]}\ngrace: {source: csr}\nland: {source: noah}")
    assert status == 1
    assert "CSR GRACE" in said
    assert "No credentials were found for noah" in said


def test_a_study_made_by_the_wheel_runs_after_both_have_moved(tmp_path):
    def run(*arguments, cwd, site=""):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | {"PYTHONPATH": str(site)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    run("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    run("-c", "from phreatic.cli import main; main()", "init", "--demo", "demo", cwd=tmp_path, site=site)
    site, study = site.rename(tmp_path / "reinstalled"), (tmp_path / "demo").rename(tmp_path / "my study")

    assert "report.html" in run("-m", "snakemake", "--dry-run", cwd=study, site=site)
    run("-m", "snakemake", "results/wells/sites.csv", "--cores", "1", cwd=study, site=site)
    assert len((study / "results/wells/sites.csv").read_text().splitlines()) == 41
    assert run(
        "-c", "from phreatic.command.bundle import ROOT; print(ROOT)", cwd=study, site=site
    ).startswith(str(site))
