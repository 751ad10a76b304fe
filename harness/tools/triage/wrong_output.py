"""The claim that code prints something wrong: the lines that its report shows."""

import collections
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from harness.engine.results import printed
from harness.engine.results.metrics import Margin, Tolerance
from harness.engine.results.records import Attempt
from harness.tools.triage.claims import Seen, Sighting, without_it

MOST_LINES = 200
_MOST_SEEN_LINES = 2000
_VALUE = re.compile(r"True|False|None|nan|inf|(b?float|u?int|complex)\d+")
_LABEL = re.compile(r"(?i)(?:actual|output|result|got|but got)[a-z ]{0,12}: *")
_IN_A_LIST = re.compile(r"[-*] (?!.*(?i:expect))[^`]*`([^`]+)`\.?")
# Many reports are about the last digits, so these two are apart by less than the usual tolerance.
_SAME, _NEAR = Tolerance(Margin(1e-7, 0)), Tolerance()


@dataclass(frozen=True)
class Prints:
    lines: Sequence[str]

    kind: ClassVar[str] = "output"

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
        return cls(lines[:MOST_LINES])

    @property
    def text(self) -> str:
        return " / ".join(self.lines)

    def look(self, attempt: Attempt) -> Sighting:
        if attempt.outcome.has_ended_well:
            return self.in_log(attempt.log)
        return Sighting(Seen.UNCLEAR, without_it(attempt).text)

    def in_log(self, log: str) -> Sighting:
        """Each reported line must be printed, as often as it is there."""
        by_form = collections.defaultdict(list)
        for line in printed.lasting_lines(log)[:_MOST_SEEN_LINES]:
            by_form[_form(line)].append(line)
        lacking = []
        for line in self.lines:
            alike = by_form[_form(line)]
            if same := next((each for each in alike if _agree(line, each, _SAME)), None):
                alike.remove(same)
            else:
                lacking.append(line)
        if not lacking:
            return Sighting(Seen.SHOWN, "it prints what the report shows")
        for line in lacking:
            alike = by_form[_form(line)]
            if alike and not any(_agree(line, each, _NEAR) for each in alike):
                return Sighting(Seen.ABSENT, f"it prints {alike[0]} in place of {line}")
        if near := by_form[_form(lacking[0])]:
            return Sighting(
                Seen.UNCLEAR, f"it prints {near[0]}, close to the report's {lacking[0]}"
            )
        return Sighting(Seen.UNCLEAR, f"it prints nothing like the report's {lacking[0]}")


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


def _agree(reported: str, seen: str, tolerance: Tolerance) -> bool:
    return printed.difference(reported, seen, tolerance) is None
