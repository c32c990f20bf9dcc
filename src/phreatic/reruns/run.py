"""What a real run does before its steps, around each of them, and after them."""

import shutil
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path

from phreatic.reruns import earlier
from phreatic.reruns.contents import Checksums, files_in
from phreatic.reruns.first_release import first_release_logs, first_release_results
from phreatic.reruns.plan import Plan
from phreatic.reruns.receipts import RECEIPTS, WORK, Receipt, Recipe, Step, receipt_path

PAGE = "results/report.html"
OUTDATED = Path("results/OUTDATED.txt")
_RECORDS = (RECEIPTS.name, "logs", "benchmarks")


def run_step(step: Step, checksums: Checksums, work: Callable[[], None]) -> bool:
    """Do the step's `work` and write its receipt. False if earlier results made the work needless."""
    recipe = Recipe.of(step, checksums)  # before the work, so that an edit meanwhile is noticed next time
    earlier.take_back_folders(step)
    begun = Receipt.read(receipt_path(step.name))
    if begun and begun.may_take_back and earlier.take_back_results(step, recipe, checksums):
        return False
    work()
    made = checksums.of_all(file for path in step.outputs for file in files_in(path))
    Receipt(step.outputs, step.logs, step.folders, recipe, made).write(step.name)
    return True


class Run:
    """`running` names the steps that this run starts, and `forced` those that the user wants done anew.

    `foreign` are the files of the user's own rules. Like the study's inputs, they are never moved.
    """

    def __init__(
        self,
        plan: Plan,
        running: Collection[str],
        forced: Collection[str] = (),
        foreign: Collection[str] = (),
    ) -> None:
        self.plan, self.forced, self.foreign = plan, forced, foreign
        self.running = [plan.steps[name] for name in running]
        self.updated = {path for step in self.running for path in step.updates}
        self.remade = {path for step in self.running for path in step.outputs} - self.updated
        self.folder = earlier.unused_folder()
        self._as_written: dict[str, str] = {}

    @cached_property
    def left_over(self) -> list[str]:
        """The files of steps and outputs that the study no longer has."""
        steps, receipts = self.plan.steps, self.plan.receipts
        # An update goes with the results that it refreshed.
        staying = [name for name, step in steps.items() if self.remade.isdisjoint(step.updates)]
        paths: list[str] = []
        for name, receipt in receipts.items():
            if name in staying:
                paths += set(receipt.outputs) - set(steps[name].outputs)
            else:
                paths += [*receipt.outputs, *receipt.logs, *receipt.folders, str(receipt_path(name))]
        kept = {path for name in staying for path in (*steps[name].folders, *steps[name].logs)} | self.updated
        # Another step may have taken a file over.
        kept |= {
            path for name in staying for path in steps[name].outputs if self.plan.written_by(path, [name])
        }
        return self._movable(set(paths) - kept)

    @cached_property
    def unrecorded(self) -> list[str]:
        """Results without a receipt, such as the first release's. An update needs them where they are."""
        if self.updated:
            return []
        claimed = {path for x in self.plan.receipts.values() for path in (*x.outputs, *x.logs, *x.folders)}
        found = self._movable({*first_release_results(), *self.plan.makers} - claimed)
        return found and found + self._movable(set(first_release_logs()) - claimed)

    def accept_as_they_are(self) -> None:
        """In place of running: the user vouches that the results on disk are up to date."""
        for step in self.running:
            if all(Path(path).exists() for path in step.outputs if not path.startswith(WORK)):
                run_step(step, self.plan.checksums, lambda: None)

    def begin(self) -> None:
        """Clear the way, so that no old result is overwritten, or stands among new ones if the run stops."""
        plan = self.plan
        records = [str(path) for step in self.running for path in (*step.logs, receipt_path(step.name))]
        paths = dict.fromkeys([*self.left_over, *self.unrecorded, *sorted(self.remade), *records])
        files = (file for path in paths for file in files_in(path))
        self._as_written = plan.checksums.of_all(x for x in files if plan.written_by(x, plan.receipts))
        for path in paths:
            self._set_aside(path)
        for file in self.updated:
            if Path(file).exists() and not plan.written_by(file, plan.receipts):
                earlier.place_in(self.folder, file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, earlier.place_in(self.folder, file))
        for step in self.running:
            # Deleting a result, too, is a way to ask for it anew.
            anew = step.name in self.forced or step.name in plan.damage
            Receipt(step.outputs, step.logs, step.folders, may_take_back=not anew).write(step.name)

    def end(self, succeeded: bool) -> list[str]:
        """Returns what the user should be told."""
        plan = Plan(list(self.plan.steps.values()), self.plan.checksums, self.plan.data)
        outdated = plan.outdated_results()
        if PAGE in outdated and not self.updated:
            outdated.remove(PAGE)
            self._set_aside(PAGE)
        if succeeded:
            self._drop_needless_copies()
        self._tidy()
        plan.checksums.save()
        news = [f"Earlier results are in {self.folder}. Delete them when you wish."] * self.folder.exists()
        OUTDATED.unlink(missing_ok=True)
        if outdated:
            advice = "Run snakemake without a target to bring them up to date."
            heading = "These results do not follow from today's inputs, settings and code."
            OUTDATED.write_text("\n".join([heading, advice, "", *outdated, ""]), "utf-8")
            if self.updated and succeeded:
                news.append(f"The forecast is up to date. {OUTDATED} lists what an update does not remake.")
            else:
                news.append(f"{OUTDATED} lists results that are out of date: {len(outdated):,}. {advice}")
        return news

    def _movable(self, paths: Iterable[str]) -> list[str]:
        if not (found := sorted({path for path in paths if Path(path).exists()})):
            return []
        read = {path for step in self.plan.steps.values() for path in step.inputs} - self.plan.makers.keys()
        theirs = {Path(path).resolve() for path in (*read, *self.foreign)}
        return [path for path in found if Path(path).resolve() not in theirs]

    def _set_aside(self, path: str) -> None:
        if Path(path).exists():
            earlier.move(path, earlier.place_in(self.folder, path))
            earlier.remove_if_empty(Path(path).parent)

    def _drop_needless_copies(self) -> None:
        """Of what was remade: files that came out the same, work files, and all that an update replaces."""
        for file, checksum in self._as_written.items():
            now = self.plan.checksums.of(file)
            if now == checksum or (now and (self.updated or file.startswith(WORK))):
                earlier.place_in(self.folder, file).unlink(missing_ok=True)

    def _tidy(self) -> None:
        files = [Path(file).relative_to(self.folder) for file in files_in(self.folder)]
        if all(file.parts[0] in _RECORDS for file in files):
            shutil.rmtree(self.folder, ignore_errors=True)
        for folder in sorted(earlier.EARLIER.glob("**/"), reverse=True):
            earlier.remove_if_empty(folder)
