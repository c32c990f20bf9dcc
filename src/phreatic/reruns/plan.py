"""Compare a study with its receipts. Nothing here writes to disk."""

from collections.abc import Collection, Iterable, Sequence
from graphlib import TopologicalSorter
from pathlib import Path

from phreatic.reruns.contents import Checksums, files_in
from phreatic.reruns.receipts import WORK, Recipe, Step, read_receipts


class Plan:
    """`steps` are all that the study has, whether or not this run asks for them.

    `data` are the study's input files. A step that writes one, such as a download, stands in for the user:
    an edit to its outputs is a change of input, where in any other output it is damage.
    """

    def __init__(self, steps: Sequence[Step], checksums: Checksums, data: Collection[str] = ()) -> None:
        self.checksums, self.data = checksums, set(data)
        self.editable = {path for step in steps if self.data & {*step.outputs} for path in step.outputs}
        self.receipts = read_receipts()
        self.makers = {path: x.name for x in steps for path in x.outputs if path not in x.updates}
        needs = {x.name: {self.makers[path] for path in x.inputs if path in self.makers} for x in steps}
        named = {step.name: step for step in steps}
        self.steps = {name: named[name] for name in TopologicalSorter(needs).static_order()}
        self.changes = {name: why for name, step in self.steps.items() if (why := self._change(step))}
        """By step: how its code, settings or inputs differ from those on its receipt."""
        self.damage = {name: why for name, step in self.steps.items() if (why := self._damage(step))}
        """By step: which of its results is no longer what it wrote."""

    def reached_by(self, names: Iterable[str], files: Iterable[str] = ()) -> set[str]:
        """These steps, and all that follow from them or from the files."""
        reached, changing = set(names), set(files)
        for name, step in self.steps.items():
            if name in reached or not changing.isdisjoint(step.inputs):
                reached.add(name)
                changing.update(path for path in step.outputs if path not in step.updates)
        return reached

    def written_by(self, file: str, names: Iterable[str]) -> bool:
        """Whether the file is just as one of these steps left it."""
        made = {self.receipts[name].made.get(file) for name in names if name in self.receipts} - {None}
        return bool(made) and self.checksums.of(file) in made

    def outdated_results(self) -> list[str]:
        """The results on disk that a fresh run would not give."""
        current = self.steps.keys() - self.reached_by(self.changes)
        outputs = {path for step in self.steps.values() for path in step.outputs}
        files = (file for path in outputs if not path.startswith(WORK) for file in files_in(path))
        made = {file for receipt in self.receipts.values() for file in receipt.made}
        return sorted(
            file
            for file in files
            if (file in made or file in outputs)
            and not (file in self.editable and self.makers[file] in current)
            and not self.written_by(file, current)
        )

    def _change(self, step: Step) -> str | None:
        if not (receipt := self.receipts.get(step.name)):
            return "nothing records what its results were made from"
        if not (then := receipt.recipe):
            return "its last run did not finish"
        now = Recipe.of(step, self.checksums)
        inputs = self._deleted_inputs(step) | now.inputs
        changed = [
            *_differing(then.inputs, inputs),
            *(f"its setting '{name}'" for name in _differing(then.settings, now.settings)),
            *["its code"] * (then.code != now.code),
        ]
        return f"{_some(changed)} changed" if changed else None

    def _deleted_inputs(self, step: Step) -> dict[str, str]:
        """What they held, as far as the receipts of their makers tell."""
        gone = [path for path in step.inputs if path in self.makers and not Path(path).exists()]
        return {
            file: checksum
            for path in gone
            if (receipt := self.receipts.get(self.makers[path]))
            for file, checksum in receipt.made.items()
            if Path(file).is_relative_to(path)
        }

    def _damage(self, step: Step) -> str | None:
        damaged = []
        for file, checksum in (self.receipts[step.name].made if step.name in self.receipts else {}).items():
            if Path(file).exists():
                damaged += [file] * (file not in self.editable and self.checksums.of(file) != checksum)
            elif not file.startswith(WORK):  # a work file is made again only when a step needs it
                damaged.append(file)
        return f"{_some(damaged)} is not as it was written" if damaged else None


def _differing(then: dict[str, str], now: dict[str, str]) -> list[str]:
    return [name for name in then | now if then.get(name) != now.get(name)]


def _some(names: Sequence[str]) -> str:
    return names[0] + (f" (and {len(names) - 1:,} more)" if names[1:] else "")
