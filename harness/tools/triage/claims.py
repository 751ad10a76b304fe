"""A claim is what a report says goes wrong. Each kind knows what it looks like in a run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar, Protocol

from harness import logs
from harness.engine.results.records import Attempt
from harness.outcomes import Cause
from harness.tools.triage.messages import says

CORRUPTION = re.compile(
    r"(free|malloc|realloc|munmap_chunk)\(\): |double free|corrupted (size|double|top)|stack smash"
)
_REFUSALS = ("InvalidArgumentError", "OutOfRangeError", "ResourceExhaustedError", "ValueError")
_MESSAGE_LENGTH = 20_000  # AutoGraph puts a traceback ahead of what went wrong.


class Seen(StrEnum):
    SHOWN = "shown"
    ABSENT = "absent"
    OTHER = "other-failure"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Sighting:
    seen: Seen
    text: str


class BugClaim(Protocol):
    kind: ClassVar[str]

    @property
    def text(self) -> str: ...

    def look(self, attempt: Attempt) -> Sighting: ...


def without_it(attempt: Attempt, how: str = "it runs to its end") -> Sighting:
    if attempt.outcome.has_ended_well:
        return Sighting(Seen.ABSENT, how)
    return Sighting(Seen.OTHER, f"it fails differently: {attempt.message}")


@dataclass(frozen=True)
class Raises:
    errors: Sequence[tuple[str, str]]
    """Each one's class, and the line of its message that tells it from others."""

    kind: ClassVar[str] = "exception"

    @property
    def text(self) -> str:
        return ": ".join(filter(None, self.errors[-1]))

    def look(self, attempt: Attempt) -> Sighting:
        """The code may catch it and print it. One that led to another exception does not count."""
        for name, message in self.errors:
            starts = [found.end() for found in re.finditer(rf"\b{name}(:|$)", attempt.log, re.M)]
            texts = [attempt.log[at : at + _MESSAGE_LENGTH] for at in starts[-20:]]
            if attempt.cause is Cause.EXCEPTION:
                texts = [attempt.message or "", *texts[-2:]] if attempt.exception == name else []
            if any(says(message, text) for text in texts):
                is_raised = attempt.cause is Cause.EXCEPTION
                return Sighting(
                    Seen.SHOWN, str(attempt.message) if is_raised else f"it prints {name}"
                )
        return without_it(attempt)


@dataclass(frozen=True)
class Crashes:
    signal: str | None = None
    last_words: str = ""
    """The fatal log line."""

    kind: ClassVar[str] = "crash"

    @property
    def text(self) -> str:
        return ": ".join(filter(None, (self.signal or "any fatal signal", self.last_words)))

    def look(self, attempt: Attempt) -> Sighting:
        if attempt.cause is Cause.SIGNAL:
            if self._is_like(attempt):
                return Sighting(Seen.SHOWN, _crash_of(attempt))
            return Sighting(Seen.UNCLEAR, f"it crashes in another way: {_crash_of(attempt)}")
        # A crash on bad input is mended by refusing the input.
        is_tensorflows = re.match(r"tensorflow(-cpu|-gpu)?$|tf-nightly", attempt.raised_in or "")
        if is_tensorflows and attempt.exception in _REFUSALS:
            return Sighting(Seen.ABSENT, f"no crash; it raises {attempt.message}")
        return without_it(attempt)

    def _is_like(self, attempt: Attempt) -> bool:
        """Damaged memory ends in either of two signals, by chance."""
        tail = attempt.log[-_MESSAGE_LENGTH:]
        if self.last_words and not CORRUPTION.search(self.last_words):
            return says(self.last_words, tail)
        if self.last_words or self.signal == "SIGSEGV":
            return attempt.signal == "SIGSEGV" or bool(CORRUPTION.search(tail))
        return self.signal in (None, attempt.signal)


@dataclass(frozen=True)
class Hangs:
    text: str = "it does not end"

    kind: ClassVar[str] = "hang"

    def look(self, attempt: Attempt) -> Sighting:
        if attempt.cause is Cause.TIMEOUT:
            return Sighting(Seen.SHOWN, str(attempt.message))
        return without_it(attempt)


@dataclass(frozen=True)
class Warns:
    text: str

    kind: ClassVar[str] = "log"

    def look(self, attempt: Attempt) -> Sighting:
        for line in (*attempt.warnings, *dict.fromkeys(attempt.log.split("\n"))):
            if says(self.text, line[:2000]):
                parsed = logs.parse_line(line)
                return Sighting(Seen.SHOWN, f"it logs {parsed.text if parsed else line}")
        if "bytes of output are not kept]" in attempt.log:
            return Sighting(Seen.UNCLEAR, "its log is too long to keep; use --match")
        return without_it(attempt, "it runs to its end without that line")


@dataclass(frozen=True)
class Matches:
    """The pattern of `--match`."""

    text: str

    kind: ClassVar[str] = "match"

    def look(self, attempt: Attempt) -> Sighting:
        return (
            Sighting(Seen.SHOWN, str(attempt.message)) if attempt.symptom else without_it(attempt)
        )


def fatal_line(log: str) -> str:
    for line in reversed(log.split("\n")):
        parsed = logs.parse_line(line)
        if parsed and parsed.level == "fatal":
            return parsed.text
        if said := re.search(r"Check failed: .*|what\(\): .*|LLVM ERROR: .*", line):
            return said[0]
        if CORRUPTION.search(line):
            return line.strip()
    return ""


def _crash_of(attempt: Attempt) -> str:
    return ": ".join(filter(None, (attempt.signal, fatal_line(attempt.log))))
