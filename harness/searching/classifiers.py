"""A classifier says which probes of a search are alike. Bisect and blame know no more than that."""

from collections.abc import Hashable, Sequence
from enum import Enum, auto
from typing import Protocol

from harness.results import words
from harness.results.records import Result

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


def _standing(runs: Runs) -> Result:
    """The newest, which is flaky if an earlier one differs."""
    newest = runs[-1]
    if any(run.flaky or run.signature != newest.signature for run in runs):
        return newest.model_copy(update={"flaky": newest.outcome.is_verdict})
    return newest


def _state(result: Result, by_level: bool) -> tuple[Hashable, bool]:
    compared = result if by_level else result.model_copy(update={"level": None})
    return compared.signature, result.is_broken_install
