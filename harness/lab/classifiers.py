"""A classifier says which probes of a search are alike. Bisect and blame know no more than that."""

import string
from collections.abc import Hashable, Sequence
from enum import Enum, auto
from typing import Protocol

from harness.engine.results import printed, words
from harness.engine.results.metrics import Tolerance
from harness.engine.results.records import Result
from harness.lab.diff import ChangeKind, compare

Runs = Sequence[Result]
"""What one column has given so far, oldest first."""


class Untold(Enum):
    YET = auto()
    """Another run may settle it."""
    EVER = auto()
    """The search steps over it."""


class Classifier(Protocol):
    def classify(self, runs: Runs, ends: Sequence[Runs]) -> Hashable | Untold:
        """Its state: an end's if it is like that end, or a third. The ends are asked about too."""

    def describe(self, runs: Runs) -> str:
        """In a few words, which for one that cannot be told give the reason."""

    def contrast(self, before: Runs, after: Runs) -> tuple[ChangeKind, str | None]:
        """How the two sides of a boundary differ, with a line that shows it."""


class ByOutcome:
    """By the outcome and the symptom, or for a failure without one by its kind."""

    def classify(self, runs: Runs, ends: Sequence[Runs]) -> Hashable | Untold:
        """A broken install, or another failure, hides the symptom, unless it is what is sought."""
        result = _standing(runs)
        if result.flaky or not result.outcome.is_verdict:
            return Untold.EVER
        firsts = [end[0] for end in ends]
        # A log level matters only when the ends differ in nothing else.
        by_level = len(firsts) > 1 and len({_state(end, False)[0] for end in firsts}) == 1
        state = _state(result, by_level)
        is_sought = any(state == _state(end, by_level) for end in firsts)
        if not is_sought and (result.is_broken_install or result.fails_differently):
            return Untold.EVER
        return state

    def describe(self, runs: Runs) -> str:
        result = _standing(runs)
        return result.reason or words.got(result)

    def contrast(self, before: Runs, after: Runs) -> tuple[ChangeKind, str | None]:
        old, new = before[-1], after[-1]
        return compare(old, new) or ChangeKind.CHANGED, new.message or old.message


class ByOutput(ByOutcome):
    """By what it prints. A failure is told by its outcome, and only where an end has it too."""

    def __init__(self, tolerance: Tolerance) -> None:
        self._tolerance = tolerance
        self._known: list[str] = []
        """One output for each state, in the order in which they were met."""

    def classify(self, runs: Runs, ends: Sequence[Runs]) -> Hashable | Untold:
        if not _ended_well(runs):
            is_sought = any(end[0].signature == runs[0].signature for end in ends)
            return super().classify(runs, ends) if is_sought else Untold.EVER
        if self._doubt(runs):
            return Untold.EVER
        own = runs[0].outputs[0]
        alike = (each for each in self._known if not printed.difference(each, own, self._tolerance))
        if (state := next(alike, None)) is None:
            self._known.append(state := own)
        return state

    def describe(self, runs: Runs) -> str:
        if not _ended_well(runs):
            return super().describe(runs)
        return self._doubt(runs) or f"output {self._letter(runs)}"

    def contrast(self, before: Runs, after: Runs) -> tuple[ChangeKind, str | None]:
        if not _ended_well([*before, *after]):
            return super().contrast(before, after)
        old, new = before[0].outputs[0], after[0].outputs[0]
        return ChangeKind.CHANGED, printed.difference(old, new, self._tolerance)

    def _doubt(self, runs: Runs) -> str | None:
        outputs = [each for run in runs for each in run.outputs]
        return printed.why_incomparable(outputs, self._tolerance)

    def _letter(self, runs: Runs) -> str:
        if not (state := str(self.classify(runs, ()))):
            return "that is empty"
        return string.ascii_uppercase[self._known.index(state) % 26]


def _ended_well(runs: Runs) -> bool:
    return all(run.outcome.has_ended_well for run in runs)


def _standing(runs: Runs) -> Result:
    """The newest, which is flaky if an earlier one differs."""
    newest = runs[-1]
    if any(run.flaky or run.signature != newest.signature for run in runs):
        return newest.model_copy(update={"flaky": newest.outcome.is_verdict})
    return newest


def _state(result: Result, by_level: bool) -> tuple[Hashable, bool]:
    compared = result if by_level else result.model_copy(update={"level": None})
    return compared.signature, result.is_broken_install
