"""A claim is what a report says goes wrong. Each kind knows what it looks like in a run."""

import collections
import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from harness import logs
from harness.engine.results import printed
from harness.engine.results.metrics import Margin, Tolerance
from harness.engine.results.records import Attempt
from harness.outcomes import Cause

_CORRUPTION = re.compile(
    r"(free|malloc|realloc|munmap_chunk)\(\): |double free|corrupted (size|double|top)|stack smash"
)
_REFUSALS = ("InvalidArgumentError", "OutOfRangeError", "ResourceExhaustedError", "ValueError")
_MESSAGE_LENGTH = 20_000  # AutoGraph puts a traceback ahead of what went wrong.

_MOST_LINES = 200
_MOST_SEEN_LINES = 2000
_VALUE = re.compile(r"True|False|None|nan|inf|(b?float|u?int|complex)\d+")
_LABEL = re.compile(r"(?i)(?:actual|output|result|got|but got)[a-z ]{0,12}: *")
_IN_A_LIST = re.compile(r"[-*] (?!.*(?i:expect))[^`]*`([^`]+)`\.?")
# Many reports are about the last digits, so these two are apart by less than the usual tolerance.
_SAME, _NEAR = Tolerance(Margin(1e-7, 0)), Tolerance()

_NODE = re.compile(r"\{\{[^{}]{0,500}\}\}")
_QUOTED_NAME = re.compile(r"""['"`]([A-Za-z_][A-Za-z_.]*)['"`]""")
_MOST_WORDS = 20
_MOST_PROSE_WORDS = 1000
_FEWEST_TO_VARY = 8
_FEWEST_IN_A_QUOTE = 4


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
    kind: str

    @property
    def text(self) -> str: ...

    def look(self, attempt: Attempt) -> Sighting: ...


def _shown(how: str | None) -> Sighting:
    return Sighting(Seen.SHOWN, str(how))


def _without_it(attempt: Attempt, how: str = "it runs to its end") -> Sighting:
    if attempt.outcome.has_ended_well:
        return Sighting(Seen.ABSENT, how)
    return Sighting(Seen.OTHER, f"it fails differently: {attempt.message}")


@dataclass(frozen=True)
class Raises:
    errors: Sequence[tuple[str, str]]
    """Each one's class, and the line of its message that tells it from others."""
    kind = "exception"

    @property
    def text(self) -> str:
        return ": ".join(filter(None, self.errors[-1]))

    def look(self, attempt: Attempt) -> Sighting:
        """The code may catch it and print it. One that led to another exception does not count."""
        is_raised = attempt.cause is Cause.EXCEPTION
        for name, message in self.errors:
            starts = [found.end() for found in re.finditer(rf"\b{name}(:|$)", attempt.log, re.M)]
            texts = [attempt.log[at : at + _MESSAGE_LENGTH] for at in starts[-20:]]
            if is_raised:
                texts = [attempt.message or "", *texts[-2:]] if attempt.exception == name else []
            if any(says(message, text) for text in texts):
                return _shown(attempt.message if is_raised else f"it prints {name}")
        return _without_it(attempt)


@dataclass(frozen=True)
class Crashes:
    signal: str | None = None
    last_words: str = ""
    """The fatal log line."""
    kind = "crash"

    @property
    def text(self) -> str:
        return ": ".join(filter(None, (self.signal or "any fatal signal", self.last_words)))

    def look(self, attempt: Attempt) -> Sighting:
        if attempt.cause is Cause.SIGNAL:
            crash = Crashes(attempt.signal, fatal_line(attempt.log))
            if self._is_like(attempt):
                return _shown(crash.text)
            return Sighting(Seen.UNCLEAR, f"it crashes in another way: {crash.text}")
        # A crash on bad input is mended by refusing the input.
        is_tensorflows = re.match(r"tensorflow(-cpu|-gpu)?$|tf-nightly", attempt.raised_in or "")
        if is_tensorflows and attempt.exception in _REFUSALS:
            return Sighting(Seen.ABSENT, f"no crash; it raises {attempt.message}")
        return _without_it(attempt)

    def _is_like(self, attempt: Attempt) -> bool:
        """Damaged memory ends in either of two signals, by chance."""
        tail = attempt.log[-_MESSAGE_LENGTH:]
        if self.last_words and not _CORRUPTION.search(self.last_words):
            return says(self.last_words, tail)
        if self.last_words or self.signal == "SIGSEGV":
            return attempt.signal == "SIGSEGV" or bool(_CORRUPTION.search(tail))
        return self.signal in (None, attempt.signal)


@dataclass(frozen=True)
class Hangs:
    text: str = "it does not end"
    kind = "hang"

    def look(self, attempt: Attempt) -> Sighting:
        return _shown(attempt.message) if attempt.cause is Cause.TIMEOUT else _without_it(attempt)


@dataclass(frozen=True)
class Warns:
    text: str
    kind = "log"

    def look(self, attempt: Attempt) -> Sighting:
        for line in (*attempt.warnings, *dict.fromkeys(attempt.log.split("\n"))):
            if says(self.text, line[:2000]):
                parsed = logs.parse_line(line)
                return _shown(f"it logs {parsed.text if parsed else line}")
        if attempt.is_log_cut:
            return Sighting(Seen.UNCLEAR, "its log is too long to keep; use --match")
        return _without_it(attempt, "it runs to its end without that line")


@dataclass(frozen=True)
class Matches:
    """The pattern of `--match`."""

    text: str
    kind = "match"

    def look(self, attempt: Attempt) -> Sighting:
        return _shown(attempt.message) if attempt.symptom else _without_it(attempt)


def fatal_line(log: str) -> str:
    for line in reversed(log.split("\n")):
        parsed = logs.parse_line(line)
        if parsed and parsed.level == "fatal":
            return parsed.text
        if said := re.search(r"Check failed: .*|what\(\): .*|LLVM ERROR: .*", line):
            return said[0]
        if _CORRUPTION.search(line):
            return line.strip()
    return ""


@dataclass(frozen=True)
class Prints:
    lines: Sequence[str]
    kind = "output"

    @classmethod
    def of(cls, log: str, code: str) -> "Prints":
        """Without the reporter's labels, and without what they say should have been printed."""
        lines, is_wish = [], False
        for line in printed.lasting_lines(log):
            if not _is_from(code, line):
                line = quoted[1] if (quoted := _IN_A_LIST.fullmatch(line)) else line
                if label := _LABEL.match(line):
                    line, is_wish = line[label.end() :], False
                is_wish = is_wish or bool(re.match(r"(?i)\W*(expected|should)\b", line))
            if not is_wish and (_is_from(code, line) or _has_values(line)):
                lines.append(line)
        return cls(lines[:_MOST_LINES])

    @property
    def text(self) -> str:
        return " / ".join(self.lines)

    def look(self, attempt: Attempt) -> Sighting:
        if attempt.outcome.has_ended_well:
            return self.in_log(attempt.log)
        return Sighting(Seen.UNCLEAR, _without_it(attempt).text)

    def in_log(self, log: str) -> Sighting:
        """Each reported line must be printed, as often as it is there."""
        by_form = collections.defaultdict(list)
        for line in printed.lasting_lines(log)[:_MOST_SEEN_LINES]:
            by_form[_form(line)].append(line)
        lacking = []
        for line in self.lines:
            alike = by_form[_form(line)]
            agreeing = (each for each in alike if not printed.difference(line, each, _SAME))
            if same := next(agreeing, None):
                alike.remove(same)
            else:
                lacking.append(line)
        if not lacking:
            return _shown("it prints what the report shows")
        for line in lacking:
            alike = by_form[_form(line)]
            if alike and all(printed.difference(line, each, _NEAR) for each in alike):
                return Sighting(Seen.ABSENT, f"it prints {alike[0]} in place of {line}")
        near = by_form[_form(lacking[0])]
        how = f"{near[0]}, close to" if near else "nothing like"
        return Sighting(Seen.UNCLEAR, f"it prints {how} the report's {lacking[0]}")


def _is_from(code: str, line: str) -> bool:
    """Whether it starts with words that the code has in a string."""
    start = re.match(r"\W*([A-Za-z]{2,}(?: [A-Za-z]+){0,2})", line)
    return bool(start and re.search(rf"""['"](\\n|\W)*{start[1]}""", code))


def _has_values(line: str) -> bool:
    """And is no sentence, frame of a traceback or prompt."""
    is_other = re.match(
        r"""File "|[$#>]|\S+\$ |Process finished|[\w.]+Error: |[A-Za-z']+( [a-z']+){4}""", line
    )
    return not is_other and any(map(_is_value, printed.tokens(line)))


def _is_value(token: str) -> bool:
    return printed.is_number(token) or bool(_VALUE.fullmatch(token))


def _form(line: str) -> tuple[str, ...]:
    tokens = printed.tokens(line)
    return tuple("#" if _is_value(token) else token for token in tokens if token not in "+-")


def words(text: str) -> list[str]:
    """Those that can tell one cause from another."""
    return re.findall(r"[a-z][a-z_]*[a-z]", logs.without_particulars(_NODE.sub(" ", text.lower())))


def says(reported: str, seen: str) -> bool:
    """A long message may have been reworded a little, but not in the names that it quotes."""
    wanted, found = words(reported)[:_MOST_WORDS], words(seen)
    if _holds(found, wanted):
        return True
    names = _QUOTED_NAME.findall(reported[:200])
    if len(wanted) < _FEWEST_TO_VARY or not all(name in seen for name in names):
        return False
    blocks = difflib.SequenceMatcher(None, wanted, found, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks if block.size > 1) >= 0.85 * len(wanted)


def is_quoted(message: str, prose: list[str]) -> bool:
    own, size = words(message)[: 2 * _MOST_WORDS], _FEWEST_IN_A_QUOTE
    around = prose[:_MOST_PROSE_WORDS]
    return any(_holds(around, own[at : at + size]) for at in range(len(own) - size + 1))


def _holds(found: list[str], wanted: list[str]) -> bool:
    return not wanted or f" {' '.join(wanted)} " in f" {' '.join(found)} "
