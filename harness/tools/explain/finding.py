"""A message that was found in a log, and what measurements of the releases say of it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from packaging.version import Version

from harness import logs
from harness.engine.results.record import Record
from harness.tools.explain.log_text import OVERLAP, Piece
from harness.tools.explain.patterns import Finder, Squeezed
from harness.tools.sweep.known import KnownChange

_QUOTED = 160
_AFTER = 1500
_CODE = 1200
_MOST = 20
"""Of one message in one piece. A log may repeat it a million times."""

# A traceback quotes the code around a line, and with it the text of errors that were not raised.
_QUOTED_CODE = re.compile(
    r"""(?:raise|assert)\ .*["']
    | (?:-+>\ *|\u2771\ *)? (?:\d+|\[\d+\]\(\S+\)) \ +
      (?:[\w.=,\ ]*\(\ *|(?:assert|raise)\ .*)? [rf]?["']""",
    re.VERBOSE,
)
# pytest quotes whole functions. There a text opens its line, after its call or its earlier part.
_CONTINUED_TEXT = re.compile(r"""(?m)(?:\w\(|^[rf]?["'].*["'])\n[rf]?["'].*\Z""")
# As Python, IPython and pytest write a frame.
_FRAME = re.compile(r'File "([^"\n]{1,400})", line|(\S{1,400}\.py)(?::\d+[:,]?)? in ')
_GO_BETWEEN = re.compile(r"importlib|lazy_|(module|deprecation)_wrapper")
_PACKAGE = re.compile(r"(?:site|dist)-packages[/\\]+(\w+)")
_SYSTEMS = {
    "windows": re.compile(r"\b[A-Za-z]:[/\\]|\\site-packages\\|\.dll\b|The system cannot find"),
    "macos": re.compile(r"(?<![\w:])/(Users|Library|opt/homebrew)/|\.dylib\b"),
    "linux": re.compile(r"(?<![\w:])/(home|usr|root|content|kaggle|opt/conda|mnt|tmp)/"),
}


@dataclass(frozen=True)
class Occurrence:
    line: int
    text: str
    """The message's line."""
    parts: Mapping[str, str]
    """What the pattern's named groups matched."""
    before: str
    after: str
    """From the start of the message on."""

    @property
    def around(self) -> str:
        return self.before + self.after

    @property
    def code(self) -> str:
        """The last lines before it, in which a traceback quotes what failed."""
        return self.before[-_CODE:]

    @property
    def names_tensorflow(self) -> bool:
        return bool(re.search(r"(?i)tensorflow|keras|\btf\.", self.around))

    @property
    def is_another_librarys(self) -> bool:
        """These have classes and methods of the same names."""
        return bool(re.search(r"torch|sklearn", self.traceback))

    @property
    def traceback(self) -> str:
        return self.before.rpartition("(most recent call last)")[2]

    @property
    def frames(self) -> list[str]:
        """Their files, innermost last."""
        return [python or other for python, other in _FRAME.findall(self.traceback)]

    @property
    def package(self) -> str | None:
        """The installed package whose code raised the error, if one did."""
        real = [file for file in self.frames if not _GO_BETWEEN.search(file)]
        found = _PACKAGE.search(real[-1]) if real else None
        return found[1] if found else None

    @property
    def system(self) -> str | None:
        return next((name for name, sign in _SYSTEMS.items() if sign.search(self.around)), None)


def occurrences(finder: Finder, piece: Piece, squeezed_text: Squeezed) -> Iterator[Occurrence]:
    text = piece.text
    ends: set[int] = set()
    for found in finder.matches(text, squeezed_text):
        at = found.start()
        start = max(piece.line_start(at), at - _QUOTED)
        if found.end() in ends or _QUOTED_CODE.match(text, start, at):
            continue
        if _CONTINUED_TEXT.search(text, max(start - _QUOTED, 0), at):
            continue
        ends.add(found.end())
        yield Occurrence(
            piece.line_number(at),
            to_line_end(text, start, at + len(found[0].rstrip())),
            {key: part.replace("\n", "") for key, part in found.groupdict().items() if part},
            text[max(0, at - OVERLAP) : at],
            text[at : found.end() + _AFTER],
        )
        if len(ends) == _MOST:
            return


def to_line_end(text: str, start: int, end: int) -> str:
    return logs.one_line(text[start:end] + text[end : end + _QUOTED].partition("\n")[0])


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
    changes: list[KnownChange] = []
    """How its results changed, by the sweeps between neighbouring minors."""

    def adding(self, sentence: str) -> "Finding":
        return self.model_copy(update={"text": f"{self.text} {sentence}"})

    def unless(self, settle: str | None) -> "Finding":
        """The same, as only possible if there is something to settle."""
        doubt = {"certainty": Certainty.POSSIBLE, "settle": settle}
        return self.model_copy(update=doubt) if settle else self


Reader = Callable[[Occurrence, Version | None], Finding | None]
"""Answers one kind of message, for a release that may not be known."""
