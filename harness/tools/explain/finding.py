"""What measurements of the releases say of an error that no scenario has to describe."""

from collections.abc import Callable
from enum import StrEnum

from packaging.version import Version

from harness.engine.results.record import Record
from harness.tools.explain.occurrence import Occurrence


class Certainty(StrEnum):
    CERTAIN = "certain"
    POSSIBLE = "possible"


class Finding(Record):
    kind: str
    name: str
    text: str
    certainty: Certainty = Certainty.CERTAIN
    settle: str | None = None
    fatal: bool = True
    line: int | None = None
    quoted: str | None = None
    present: list[str] | None = None
    moved_to: list[str] = []
    nearest: str | None = None
    command: str | None = None

    def adding(self, sentence: str) -> "Finding":
        return self.model_copy(update={"text": f"{self.text} {sentence}"})

    def unless(self, settle: str | None) -> "Finding":
        """The same, as only possible if there is something to settle."""
        doubt = {"certainty": Certainty.POSSIBLE, "settle": settle}
        return self.model_copy(update=doubt) if settle else self


Reader = Callable[[Occurrence, Version | None], Finding | None]
"""Answers one kind of message, for a release that may not be known."""
