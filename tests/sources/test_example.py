import re
import tomllib
from pathlib import Path

import yaml

from phreatic.config.inputs import study_inputs
from phreatic.config.study import parse_study
from phreatic.sources.provenance import provenance

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/yellow-river/config/config.yaml"


def completed_example():
    return yaml.safe_load(EXAMPLE.read_text().replace("# measure:", "measure:").replace("# unit:", "unit:"))


def test_example_plans_every_download_once_its_files_are_there(tmp_path, run_workflow):
    config = completed_example() | {
        "wells": {"source": "usgs"},
        "weather": {"source": "era5_land"},
        "forecast": {"test": ["2023-01-01", "2023-12-31"]},
    }
    for path, text in {"config/config.yaml": yaml.safe_dump(config), "data/basin.geojson": ""}.items():
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text(text)
    plan = run_workflow(tmp_path, "--dry-run").stdout
    for output in ("jpl.json", "noah.json", "era5_land.json", "usgs/levels.csv", "weather.nc"):
        assert output in plan
    assert "refresh=0" in plan
    assert "refresh=1" in run_workflow(tmp_path, "--dry-run", "--forcerun", "download_usgs").stdout


def test_provenance_covers_local_files_and_a_shapefiles_companions(tmp_path):
    inputs = study_inputs(parse_study(completed_example()))
    assert [role for role, _, _ in inputs] == ["region", "grace", "land", "wells", "wells"]
    for suffix in (".shp", ".prj"):
        (tmp_path / f"basin{suffix}").write_text("abc")
    records = provenance([("region", "file", str(tmp_path / "basin.shp"))], {})["inputs"]
    assert [(Path(record["name"]).suffix, record["sha256"][:8]) for record in records] == [
        (".shp", "ba7816bf"),
        (".prj", "ba7816bf"),
    ]


def test_provenance_asks_only_for_packages_that_every_install_has():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {re.match(r"[\w-]+", requirement)[0] for requirement in required}
    assert set(provenance([], {})["software"]) <= {"python", "phreatic", *names}
