"""What a tool says to people, apart from how it is drawn. Every string in it is plain text."""

import abc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Flag, StrEnum, auto

from harness.engine.results.record import Record
from harness.engine.results.records import Result
from harness.errors import Exit
from harness.logs import one_line

_LONGEST = 4000


class Tone(StrEnum):
    PLAIN = "plain"
    QUIET = "quiet"
    GOOD = "good"
    WARNING = "warning"
    BAD = "bad"
    UNKNOWN = "unknown"


class Quoted(str):
    """A stranger's words, or a command.

    In Markdown it is a code span, where nothing is a link or a mention. A terminal does not wrap
    it among facts, so that it can be copied.
    """


@dataclass(frozen=True)
class Line:
    text: str
    tone: Tone = Tone.PLAIN
    is_bold: bool = False


@dataclass(frozen=True)
class Typed:
    """A command to type, after the words that say what for."""

    purpose: str
    command: str


@dataclass(frozen=True)
class Item:
    text: str
    details: Sequence[str] = ()
    label: str = ""
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True)
class Items:
    items: Sequence[Item]


@dataclass(frozen=True)
class Facts:
    facts: Sequence[tuple[str, str | Line]]
    """Each with its label."""


@dataclass(frozen=True)
class Table:
    heading: Sequence[str]
    rows: Sequence[Sequence[str | Line]]
    caption: str = ""


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


@dataclass(frozen=True)
class ChartRow:
    label: str
    value: str
    interval: str
    places: tuple[float, float, float]
    """Of the interval's start, the value and the interval's end, from 0 to 1."""
    tone: Tone
    mark: str


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    rows: Sequence[ChartRow]


@dataclass(frozen=True)
class Grids:
    """Cases by release. A terminal fits them to its width, and elsewhere they are tables."""

    results: Sequence[Result]


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence["Block"]
    is_folded: bool = False


Block = Line | Typed | Items | Facts | Table | Code | Chart | Grids | Section


class Medium(Flag):
    TERMINAL = auto()
    MARKDOWN = auto()
    PAGE = auto()


@dataclass(frozen=True)
class Only:
    """Blocks that the other media leave out."""

    media: Medium
    blocks: Sequence[Block]


@dataclass(frozen=True, kw_only=True)
class Document:
    """Markdown and the page begin with the answer. A terminal builds up to it, at the prompt."""

    command: str
    """The one that answers, such as `bisect`."""
    title: str = ""
    """Of Markdown and the page. Without one, the page takes the answer's first line."""
    answer: Sequence[Block] = ()
    totals: Sequence[Block] = ()
    """What was compared and counted."""
    next_steps: Sequence[Block | Only] = ()
    evidence: Sequence[Block | Only] = ()
    background: Sequence[Sequence[Block]] = ()
    """More of it, in groups, each farther from the answer than the last."""
    is_comment: bool = False
    """Its Markdown is to be posted on GitHub, so its mark names the command and its size is cut."""
    is_filtered: bool = False
    """Its page has a box that hides the folded sections and rows without the words typed."""

    def head(self, medium: Medium) -> list[Block]:
        if medium is Medium.TERMINAL:
            return list(_shown(medium, self.totals, self.answer, self.next_steps))
        return list(_shown(medium, self.answer, self.totals, self.next_steps))

    def body(self, medium: Medium) -> list[Block]:
        groups = [self.evidence, *self.background]
        return list(_shown(medium, *(groups[::-1] if medium is Medium.TERMINAL else groups)))


def _shown(medium: Medium, *groups: Sequence[Block | Only]) -> Iterator[Block]:
    for part in (part for group in groups for part in group):
        if not isinstance(part, Only):
            yield part
        elif medium in part.media:
            yield from part.blocks


def inline(text: str) -> str:
    """As every renderer draws a text that is not code: on one line, with no control character."""
    return one_line(text, _LONGEST)


def as_line(cell: str | Line) -> Line:
    return cell if isinstance(cell, Line) else Line(cell)


class Answer(Record):
    """What a tool returns. Its fields are its JSON."""

    @property
    @abc.abstractmethod
    def exit_code(self) -> Exit: ...

    @abc.abstractmethod
    def document(self) -> Document:
        """What it says to people."""
