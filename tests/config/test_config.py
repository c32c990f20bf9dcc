from pathlib import Path

import pytest
import yaml

from phreatic.config.file import read_config
from phreatic.config.reference import reference_page
from phreatic.config.study import load_study, parse_study
from phreatic.errors import InputError

ROOT = Path(__file__).parents[2]
WELLS = "wells: {levels: levels.csv, measure: depth, unit: m}\n"
STORAGE = "region: {bounds: [0, 0, 1, 1]}\ngrace: {source: csr}\nland: {source: noah}\n"
PERIODS = "training: [2015-01, 2019-12], retrieval: [2011-01, 2014-12]"


def parse(text):
    return parse_study(yaml.safe_load(text))


def test_keys_and_choices_in_any_case_but_names_as_typed():
    study = parse(
        "Wells: {Levels: A.csv, MEASURE: Depth, unit: M, columns: {Well ID: Head}, aquifer: 2}\nstorage:"
    )
    assert study == parse(
        "wells: {levels: [A.csv], measure: depth, unit: m, columns: {well_id: Head}, aquifer: '2'}"
    )
    assert (study.wells.levels, study.wells.columns) == (["A.csv"], {"well_id": ["Head"]})


def test_a_path_alone_means_a_file():
    study = parse(STORAGE.replace("source: csr", "path: grace.nc").replace("source: noah", "path: gldas.nc"))
    assert (study.grace.files, study.land.files) == ({"file": ["grace.nc"]}, {"file": ["gldas.nc"]})


def test_a_choice_listed_twice_counts_once():
    study = parse(STORAGE.replace("csr", "[jpl, csr, JPL]"))
    assert study.grace.source == ["jpl", "csr"]


REFUSED = {
    "unknown key forcast; did you mean forecast?": WELLS + "forcast: {}",
    "reconstruct.network: unknown key epoch; did you mean epochs?": "reconstruct: {network: {epoch: 1}}",
    "wells.unit: feet is not one of m, cm, mm, ft, in; did you mean ft?": WELLS.replace("m}", "feet}"),
    "wells.columns: station is not one of well_id": WELLS.replace("m}", "m, columns: {station: well_id}}"),
    "wells: measure is missing": "wells: {levels: a.csv, unit: m}",
    "wells: needs keys and values": "wells: data/levels.csv",
    "wells.date_format: dd/mm/yyyy is not a date format": WELLS.replace("m}", "m, date_format: dd/mm/yyyy}"),
    "wells.date_format: %D/%M/%Y is not a date format": WELLS.replace("m}", "m, date_format: '%D/%M/%Y'}"),
    "wells.encoding: ansi1 is not an encoding": WELLS.replace("m}", "m, encoding: ansi1}"),
    "wells is given twice": WELLS + WELLS.title(),
    "forecast.test: is missing": WELLS + "forecast: {horizon: 4}",
    "forecast.test: 31.12.2023 is not a day": WELLS + "forecast: {test: [2023-01-01, 31.12.2023]}",
    "seed: should be greater than or equal to 0, not -1": WELLS + "seed: -1",
    "reconstruct needs wells": STORAGE + f"reconstruct: {{{PERIODS}}}",
    "grace: give the path of your own files": STORAGE.replace("source: csr", "gain_factors: true"),
    "grace needs region and land": "grace: {source: csr}",
    "source: usgs needs region": "wells: {source: usgs}",
    "weather: source: file needs a path": WELLS + "weather: {source: file}",
    "nothing to do": "seed: 1",
    "demo data (weather) cannot be mixed with real data (wells)": WELLS + "weather: {source: demo}",
    "cannot be mixed with real data (region)": STORAGE.replace("csr", "demo").replace("noah", "demo"),
    "cannot be mixed with real data (grace)": "grace: {source: [demo, csr]}\nland: {source: demo}",
    "leave out either levels or source: demo": "wells: {source: demo, levels: mine.csv}",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_config_gets_a_plain_message(message):
    with pytest.raises(InputError) as error:
        parse(REFUSED[message])
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nwells:\n  unit: m\n  unit: ft", "line 4: unit is given twice"),
        ("wells:\n  date_format: %d/%m/%Y", "line 2: .*put quotes"),
        ("forecast: {test: [2023-02-30]}", "impossible date"),
        ("# nothing", "no settings"),
    ],
)
def test_a_bad_file_is_refused_by_its_line(tmp_path, text, message):
    (path := tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_config(path)


def test_folders_and_patterns_stand_for_their_files_and_missing_ones_are_named(tmp_path):
    (folder := tmp_path / "data [1]").mkdir()
    for name in ("b.csv", "a.xlsx", "~$a.xlsx", ".DS_Store", "README.md"):
        (folder / name).touch()

    def load(**paths):
        return load_study({"wells": {"measure": "head", "unit": "m", **paths}}, tmp_path).wells

    wells = load(levels="data [1]", sites="data*\\*.csv")
    assert (wells.levels, wells.sites) == (["data [1]/a.xlsx", "data [1]/b.csv"], ["data [1]/b.csv"])
    with pytest.raises(InputError, match=r"wells.sites: .*did you mean data \[1\]/b.csv\?\n  wells.levels: "):
        load(levels="*.tsv", sites="data [1]/B.CSV")


@pytest.mark.parametrize(
    ("given", "name"),
    [(None, "upper-rhine"), (" ", "upper-rhine"), (2024, "2024"), ("Río\n Maipo", "Río Maipo")],
)
def test_a_study_without_a_name_takes_its_folders(tmp_path, monkeypatch, given, name):
    (folder := tmp_path / "upper-rhine").mkdir()
    monkeypatch.chdir(folder)
    assert load_study({"name": given, "wells": {"source": "demo"}}).name == name


def test_a_checked_config_is_a_valid_config():
    study = parse_study(read_config(ROOT / "config/config.yaml"))
    assert study.synthetic
    assert parse_study(study.model_dump(mode="json")) == study


def test_snakemake_shows_the_message_without_a_traceback(tmp_path, run_workflow):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(WELLS)
    done = run_workflow(tmp_path, "--dry-run", check=False)
    assert done.returncode
    assert "wells.levels: there is no file levels.csv" in done.stdout
    assert 'File "' not in done.stdout


def test_the_reference_page_is_current():
    page = (ROOT / "docs/config.md").read_text("utf-8")
    assert page == reference_page(), "run: python -m phreatic.config.reference > docs/config.md"
