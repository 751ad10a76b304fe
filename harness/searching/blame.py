"""Find the packages, and their versions, that make two environments differ in outcome."""

import dataclasses
import functools
from collections.abc import Hashable, Sequence

from packaging.version import Version

from harness.config.recipe import Recipe
from harness.environments import splice, tags
from harness.environments.compiling import lock_package
from harness.environments.lock import Lock
from harness.environments.releases import pin
from harness.environments.splice import INTERPRETER, TENSORFLOW
from harness.errors import Exit, Fault, Unavailable
from harness.results import words
from harness.results.records import FORMAT, Record
from harness.searching import boundaries, subsets
from harness.searching.probes import Prober, ProbeRecord, Question


class BlamedPackage(Record):
    name: str
    before: str | None
    """None means that the package is absent."""
    after: str | None
    unknown: tuple[str, ...] = ()


class Blame(Record):
    format: int = FORMAT
    packages: tuple[BlamedPackage, ...] = ()
    reverse: bool | None = None
    """Whether undoing these alone, in the second environment, brings the first outcome back."""
    note: str | None = None
    probes: tuple[ProbeRecord, ...] = ()

    @property
    def exit_code(self) -> Exit:
        return Exit.OK if self.packages else Exit.NO_ANSWER


def blame(prober: Prober, first: Recipe, second: Recipe) -> Blame:
    prober.try_all([first, second])
    answer = _Inquiry(prober, first, second).answer()
    return answer.model_copy(update={"probes": tuple(prober.records)})


class _Inquiry:
    def __init__(self, prober: Prober, first: Recipe, second: Recipe) -> None:
        self._prober = prober
        self._locks = prober.runner.locks
        self._first, self._second = first, second
        self._question = Question((prober.result(first), prober.result(second)))
        self._before, self._after = map(self._question.state, self._question.ends)

    def answer(self) -> Blame:
        for end in self._question.ends:
            if self._question.state(end) is None:
                return Blame(note=f"{end.column} cannot be judged: {end.reason or words.got(end)}.")
        if self._before == self._after:
            return Blame(
                note=f"Both give {words.got(self._question.ends[0])}, so nothing is to blame."
            )
        if self._python(self._first) != self._python(self._second) and (
            settled := self._share_a_python()
        ):
            return settled
        return self._swap_packages(self._locks.get(self._first), self._locks.get(self._second))

    def _share_a_python(self) -> Blame | None:
        """Compiled packages cannot move between Pythons, so one end moves to the other's."""
        first, second = self._first, self._second
        moved = self._on_python_of(first, second)
        if self._state(moved) == self._before:
            self._first = moved
            return None
        if self._state(moved) == self._after:
            return self._blame_python(first, moved)
        moved = self._on_python_of(second, first)
        if self._state(moved) == self._after:
            self._second = moved
            return None
        if self._state(moved) == self._before:
            return self._blame_python(moved, second)
        return Blame(
            note="Neither release can be judged on the other's Python, so packages cannot be "
            "swapped. Narrow the range with bisect, or name a Python that both have with --python."
        )

    def _blame_python(self, before: Recipe, after: Recipe) -> Blame:
        if not self._prober.confirm([before, after]):
            return _FLAKY
        first, second = self._locks.get(before), self._locks.get(after)
        moved = sorted({name for name, _ in first.versions.items() ^ second.versions.items()})
        note = f"These were locked differently for the two Pythons too: {', '.join(moved)}."
        culprit = BlamedPackage(name=INTERPRETER, before=first.python, after=second.python)
        return Blame(packages=(culprit,), note=note if moved else None)

    def _swap_packages(self, first: Lock, second: Lock) -> Blame:
        @functools.cache
        def flips(units: tuple[str, ...]) -> bool:
            self._say(f"with the second's {', '.join(units)}")
            return self._state(self._recipe(splice.splice(first, second, units))) == self._after

        changes = splice.differences(first, second)
        if not changes:
            return Blame(note="The two hold the same packages, so the cause lies outside them.")
        alone = TENSORFLOW in changes and flips((TENSORFLOW,))
        units = (TENSORFLOW,) if alone else subsets.smallest(changes, flips)
        flipped = splice.splice(first, second, units)
        if not flips(units) or not self._prober.confirm([self._first, self._recipe(flipped)]):
            return _FLAKY
        self._say(f"the second, with the first's {', '.join(units)}")
        undone = self._state(self._recipe(splice.splice(second, first, units)))
        reverse = undone == self._before if undone in (self._before, self._after) else None
        culprits = tuple(self._narrow(unit, first, flipped) for unit in units)
        return Blame(packages=culprits, reverse=reverse)

    def _narrow(self, unit: str, first: Lock, flipped: Lock) -> BlamedPackage:
        """Bisect one package's own versions, with the other culprits in place."""
        old, new = splice.version_of(first, unit), splice.version_of(flipped, unit)
        whole = BlamedPackage(name=unit, before=old, after=new)
        if unit in (TENSORFLOW, INTERPRETER) or old is None or new is None:
            return whole

        @functools.cache
        def recipe(version: str) -> Recipe | None:
            self._say(f"with {unit} {version}")
            if version in (old, new):
                return self._recipe(splice.splice(flipped, first, [unit] * (version == old)))
            try:
                return self._recipe(
                    splice.with_package(
                        flipped, lock_package(flipped, unit, version, self._prober.runner.index.uv)
                    )
                )
            except (Fault, Unavailable) as error:
                self._prober.runner.observer.note(f"  cannot be installed: {error}")
                return None

        def is_flipped(version: str) -> bool | None:
            state = (found := recipe(version)) and self._state(found)
            return (
                state == self._after
                if version == old or state in (self._before, self._after)
                else None
            )

        versions = [old, *self._versions_between(unit, old, new), new]
        while is_flipped(new) and (found := boundaries.between(versions, is_flipped)):
            edge = found[-1]
            if self._prober.confirm(
                [side for side in map(recipe, (edge.before, edge.after)) if side]
            ):
                return BlamedPackage(
                    name=unit, before=edge.before, after=edge.after, unknown=edge.unknown
                )
        return whole

    def _versions_between(self, name: str, old: str, new: str) -> Sequence[str]:
        low, high = sorted((Version(old), Version(new)))
        versions = self._prober.runner.index.versions(name)
        between = [str(version) for version in versions if low < version < high]
        return between if Version(old) == low else between[::-1]

    def _state(self, recipe: Recipe) -> Hashable | None:
        return self._question.state(self._prober.result(recipe))

    def _recipe(self, lock: Lock) -> Recipe:
        """A mix that equals an end is that end, whose result is known."""
        for end in (self._first, self._second):
            if self._locks.get(end).digest == lock.digest:
                return end
        owner = (
            self._first if lock.request == self._locks.get(self._first).request else self._second
        )
        return self._locks.adopt(lock, owner)

    def _python(self, recipe: Recipe) -> int:
        return tags.minor_of(self._locks.get(recipe).python)

    def _on_python_of(self, recipe: Recipe, other: Recipe) -> Recipe:
        moved = dataclasses.replace(recipe, python=f"3.{self._python(other)}")
        return pin(moved, self._prober.runner.index)[0]

    def _say(self, what: str) -> None:
        self._prober.runner.observer.note(f"Trying {what}")


_FLAKY = Blame(
    note="The outcome did not repeat, so the case is flaky. Measure it with run --repeat."
)
