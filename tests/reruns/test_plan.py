"""The plan and the run, on a toy study whose steps only join their inputs."""

import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from phreatic.reruns import contents
from phreatic.reruns.contents import Checksums, files_in, files_read
from phreatic.reruns.plan import Plan
from phreatic.reruns.receipts import Step, made_together
from phreatic.reruns.run import OUTDATED, PAGE, Run, run_step

ISSUED = "results/forecast/issued"


class Toy:
    """Levels are read, and each model is fitted to them. Reading drops the spaces around the text."""

    def __init__(self):
        self.unit, self.code, self.models, self.months = "m", "1", ["a", "b"], ["jan", "feb"]
        self.forecasts = True

    def steps(self):
        def step(name, inputs, outputs, settings=None, **rest):
            return Step(
                name, inputs, outputs, settings or {}, self.code, [f"results/logs/{name}.log"], **rest
            )

        read = ["results/work/readings"]
        steps = [
            step("read", files_in("data"), [*read, "results/sites.csv"], {"unit": self.unit}),
            *(step(f"fit-{name}", read, [f"results/models/{name}.nc"]) for name in self.models),
            step("map", read, ["results/maps"], {"months": self.months}),
        ]
        if self.forecasts:
            steps.append(step("forecast", read, ["results/forecast/forecast.csv"], folders=[ISSUED]))
        steps.append(step("page", [step.outputs[-1] for step in steps], [PAGE]))
        if self.forecasts:
            both = ["results/forecast/forecast.csv", PAGE]
            steps.append(
                step("update", read, [*both, "results/forecast/track.csv"], folders=[ISSUED], updates=both)
            )
        return steps

    def work(self, step):
        read = [Path(file).read_text().strip() for path in step.inputs for file in files_read(path)]
        for path in (*step.outputs, *step.logs):
            for file in [f"{path}/{month}" for month in self.months] if path.endswith("maps") else [path]:
                write(file, f"{step.name} {step.code} {step.settings} {read}")
        for folder in step.folders:
            write(f"{folder}/{len(files_in(folder))}.csv", "a forecast")

    def run(self, target="page", forced=(), stop_at=None):
        """As Snakemake would. Returns the steps that did their work."""
        plan = Plan(self.steps(), Checksums(Path(".snakemake/checksums.json")))
        due, asked, running = plan.reached_by([*plan.changes, *plan.damage, *forced]), {target}, []
        for name, step in reversed(plan.steps.items()):
            if name in asked:
                makers = {path: plan.makers[path] for path in step.inputs if path in plan.makers}
                asked.update(makers.values())
                if name in due:
                    running.insert(0, name)
                    due.update(maker for path, maker in makers.items() if not Path(path).exists())
        run, worked = Run(plan, running, forced), set()
        run.begin()
        for step in run.running:
            if step.name == stop_at:
                write(step.outputs[0] + "/part" * (step.name == "map"), "half written")
                return worked
            if run_step(step, plan.checksums, lambda step=step: self.work(step)):
                worked.add(step.name)
        run.end(succeeded=True)
        return worked


ALL = {"read", "fit-a", "fit-b", "map", "forecast", "page"}


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def replace_keeping_date(path, text):
    before = Path(path).stat()
    write(path, text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def texts(folder):
    return {file: Path(file).read_text() for file in files_in(folder)}


def results():
    return {file: x for file, x in texts("results").items() if "/work/" not in file and ISSUED not in file}


def kept():
    """The texts in the dated folders, by the name that they had in the results."""
    return {"results/" + file.split("/", 2)[2]: text for file, text in texts("earlier_results").items()}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    monkeypatch.chdir(tmp_path / "study")
    write("data/levels.csv", "1.0")
    toy = Toy()
    assert toy.run() == ALL
    return toy


def test_another_file_of_the_same_size_and_date_is_noticed(toy):
    time.sleep(0.05)
    assert not toy.run() and "data/levels.csv" in Path(".snakemake/checksums.json").read_text()
    replace_keeping_date("data/levels.csv", "2.0")
    assert toy.run() == ALL and "2.0" in Path(PAGE).read_text()
    assert "1.0" in kept()[PAGE] and "results/work/readings" not in kept()


def test_touching_repeats_nothing_and_a_file_is_read_once(toy, monkeypatch):
    for file in files_in("."):
        Path(file).touch()
    time.sleep(0.05)
    assert not toy.run() and not Path("earlier_results").exists()
    monkeypatch.setattr(contents.hashlib, "file_digest", None)
    assert not toy.run()


def test_a_file_that_joins_or_leaves_a_folder_is_noticed(toy):
    write("data/more.csv", "3.0")
    assert toy.run() == ALL
    Path("data/levels.csv").unlink()
    assert toy.run() == ALL and "1.0" not in Path(PAGE).read_text()


@pytest.mark.parametrize(
    ("named", "beside"),
    [
        ("a.shp", "a.dbf"),
        ("a.SHP", "a.PRJ"),
        ("a.tif", "a.tfw"),
        ("a.tif", "a.tif.aux.xml"),
        ("a.vrt", "n/1.hgt"),
    ],
)
def test_the_files_beside_a_gis_file_count(named, beside, tmp_path):
    write(tmp_path / named, '<SourceFilename relativeToVRT="1">n/1.hgt</SourceFilename>')
    write(tmp_path / beside, "")
    write(tmp_path / "a.qml", "a style")
    assert files_read(str(tmp_path / named)) == [str(tmp_path / named), str(tmp_path / beside)]


def test_an_early_step_that_gives_the_same_files_spares_the_later_ones(toy):
    before = results()
    write("data/levels.csv", " 1.0 ")
    assert toy.run() == {"read"}
    assert {file for file, text in results().items() if before[file] != text} == {
        "results/.receipts/read.json"
    }
    assert not Path("earlier_results").exists()


def test_a_forced_step_does_its_work(toy):
    assert toy.run(forced=["fit-a"]) == {"fit-a"}


def test_what_no_longer_belongs_is_moved_and_comes_back_with_its_section(toy):
    write("results/forecast/notes.txt", "mine")
    before = texts("results")
    toy.models, toy.months, toy.forecasts = ["a"], ["jan"], False
    assert toy.run() == {"map", "page"}
    gone = before.keys() - texts("results").keys()
    assert {"results/models/b.nc", "results/maps/feb", "results/logs/fit-b.log", f"{ISSUED}/0.csv"} < gone
    assert all(kept()[file] == before[file] for file in gone)
    assert files_in("results/forecast") == ["results/forecast/notes.txt"]

    toy.forecasts = True
    assert toy.run() == {"page"} and Path(ISSUED, "0.csv").exists()


def test_a_result_edited_or_deleted_by_hand_is_made_again_and_the_edit_kept(toy):
    before = results()
    replace_keeping_date("results/models/a.nc", "x" * len(before["results/models/a.nc"]))
    Path("results/maps/jan").unlink()
    write("results/maps/mine.qml", "my style")
    assert toy.run() == {"fit-a", "map"} and results() == before
    assert kept()["results/models/a.nc"].startswith("xxx") and kept()["results/maps/mine.qml"] == "my style"


def test_an_edit_to_any_file_of_a_step_that_writes_the_studys_data_stays(toy):
    write("results/sites.csv", "edited")
    checksums = Checksums(Path(".snakemake/checksums.json"))
    assert Plan(toy.steps(), checksums).damage.keys() == {"read"}
    plan = Plan(toy.steps(), checksums, data=["results/work/readings"])
    assert not plan.damage and "page" in plan.changes and "read" not in plan.changes


def test_deleted_work_files_are_made_only_when_needed(toy):
    shutil.rmtree("results/work")
    assert not toy.run()
    toy.models.append("c")
    assert toy.run() == {"read", "fit-c", "page"}


def test_a_stopped_run_leaves_no_old_result_and_is_finished_by_the_next(toy):
    toy.unit = "cm"
    done = toy.run(stop_at="fit-b")
    assert not any("'m'" in text for text in results().values()) and "'m'" in kept()[PAGE]
    assert toy.run() == ALL - done


def test_a_partial_run_lists_what_is_out_of_date_and_puts_the_page_away(toy):
    write("data/levels.csv", "2.0")
    assert toy.run("fit-a") == {"read", "fit-a"}
    listed = [line for line in OUTDATED.read_text().splitlines() if line.startswith("results/")]
    assert listed == sorted(file for file, text in results().items() if "1.0" in text and "logs" not in file)
    assert len(listed) == 4 and not Path(PAGE).exists() and "1.0" in kept()[PAGE]
    assert toy.run() == ALL - {"read", "fit-a"} and not OUTDATED.exists()


def test_an_update_leaves_the_other_results_and_no_pile_of_copies(toy):
    model = Path("results/models/a.nc").read_text()
    for level in ("2.0", "3.0"):
        write("data/levels.csv", level)
        assert toy.run("update") == {"read", "update"}
    assert not toy.run("update") and not toy.run("read") and "3.0" in Path(PAGE).read_text()
    assert Path("results/models/a.nc").read_text() == model and not Path("earlier_results").exists()
    assert made_together(["results/models/a.nc", "results/models/b.nc"])
    assert not made_together(["results/models/a.nc", "results/sites.csv"])

    toy.run()
    assert len(files_in(ISSUED)) == 4 and "results/forecast/track.csv" in kept().keys() - results().keys()


def test_an_old_result_that_is_now_an_input_stays(toy):
    Path("data/model.nc").symlink_to("../results/models/b.nc")
    toy.models = ["a"]
    toy.run()
    assert Path("results/models/b.nc").exists()


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1}'])
def test_a_damaged_receipt_costs_only_a_rerun(toy, text):
    write("results/.receipts/fit-a.json", text)
    assert toy.run() == {"fit-a"} and "results/models/a.nc" in kept()


@pytest.mark.parametrize("path", ["notes.txt", "results/../notes.txt"])
def test_a_receipt_moves_nothing_outside_the_results(toy, path):
    write("notes.txt", "mine")
    receipt = json.loads(Path("results/.receipts/map.json").read_text())
    write("results/.receipts/other.json", json.dumps(receipt | {"outputs": [path]}))
    toy.run()
    assert Path("notes.txt").exists()


@pytest.mark.parametrize("seed", range(8))
def test_after_random_changes_and_runs_the_results_are_a_fresh_runs(seed, toy, tmp_path, monkeypatch):
    rng, edits = random.Random(seed), set()

    def edit():
        files = [
            x for x in results() if x.endswith((".nc", ".csv")) and not Path(x).read_text().startswith("edit")
        ]
        for file in rng.sample(files, min(1, len(files))):
            edits.add(text := f"edit {rng.random()}")
            write(file, text)

    def delete():
        files = [file for file in files_in("results") if not Path(file).read_text().startswith("edit")]
        for file in rng.sample(files, min(1, len(files))):
            if ".receipts" not in file and "/logs/" not in file:
                Path(file).unlink()

    def copy():
        ignore = shutil.ignore_patterns(*[".snakemake"] * rng.randrange(2))
        monkeypatch.chdir(shutil.copytree(".", tmp_path / str(rng.random()), ignore=ignore))

    changes = [
        lambda: replace_keeping_date("data/levels.csv", rng.choice(["1.0 ", " 1.0", "2.00"])),
        lambda: write("data/more.csv", "3.0"),
        lambda: Path("data/more.csv").unlink(missing_ok=True),
        lambda: setattr(toy, "unit", rng.choice(["m", "cm"])),
        lambda: setattr(toy, "code", rng.choice("12")),
        lambda: setattr(toy, "models", rng.sample("abc", rng.randrange(3))),
        lambda: setattr(toy, "months", rng.sample(["jan", "feb"], rng.randint(1, 2))),
        lambda: setattr(toy, "forecasts", not toy.forecasts),
        lambda: toy.run(rng.choice(toy.steps()).name),
        lambda: toy.run(stop_at=rng.choice(toy.steps()).name),
        lambda: toy.forecasts and toy.run("update"),
        *(edit, delete, copy),
    ]
    for round_ in range(12):
        for change in rng.choices(changes, k=4):
            change()
        toy.run()
        assert not toy.run()
        assert edits <= {*texts("earlier_results").values(), *texts("results").values()}
        found, study = results(), Path.cwd()
        shutil.copytree("data", tmp_path / str(round_) / "data")
        monkeypatch.chdir(tmp_path / str(round_))
        toy.run()
        assert found == results()
        monkeypatch.chdir(study)
