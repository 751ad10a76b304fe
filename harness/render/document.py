"""What a tool says to people, apart from how it is drawn. Every string in it is plain text."""

import abc
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from harness.engine.results.record import Record
from harness.errors import Exit
from harness.logs import one_line

if TYPE_CHECKING:
    from harness.engine.results.records import Result

_LONGEST = 4000


class Tone(StrEnum):
    PLAIN = "plain"
    QUIET = "quiet"
    GOOD = "good"
    WARNING = "warning"
    BAD = "bad"
    UNKNOWN = "unknown"


class Quoted(str):
    """A stranger's words. In Markdown they are a code span, where nothing is a link or mention."""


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
    evidence: Sequence[str] = ()
    """A list of its own, before the details."""


@dataclass(frozen=True)
class Items:
    items: Sequence[Item]
    label_width: int = 0
    most: int | None = None
    """Any more are only counted."""
    most_in_terminal: int | None = None

    def shortened(self, most: int | None = None) -> list[Item]:
        shown = list(self.items[: most or self.most])
        more = len(self.items) - len(shown)
        return [*shown, Item(f"... and {more} more.")] if more else shown


@dataclass(frozen=True)
class Fact:
    label: str
    text: str
    is_prose: bool = False
    """A terminal wraps prose, and leaves anything else whole so that it can be copied."""
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]
    label_width: int = 10


@dataclass(frozen=True)
class Table:
    heading: Sequence[str]
    rows: Sequence[Sequence[str | Line]]
    caption: str = ""
    row_format: str | None = None
    """For `str.format`. With it a terminal draws each row as such a line, under no heading."""


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""
    file: str | None = None
    """Where it is on this machine, which only the terminal says."""
    most_in_terminal: int | None = None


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

    results: Sequence["Result"]


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence["Block"]
    is_folded: bool = False
    """Closed until its heading is clicked. A terminal shows its blocks alone."""


@dataclass(frozen=True)
class Extra:
    """What the page has room for, and a terminal has not."""

    blocks: Sequence["Block"]
    is_in_markdown: bool = False


Block = Line | Typed | Items | Facts | Table | Code | Chart | Grids | Section | Extra


@dataclass(frozen=True, kw_only=True)
class Document:
    """Markdown and the page begin with the answer. A terminal builds up to it, at the prompt."""

    command: str
    """The one that answers, such as `bisect`."""
    title: str = ""
    """Of Markdown and the page. Without one, the page takes the answer's first line."""
    opening: str = ""
    """A terminal's first line."""
    answer: Sequence[Block] = ()
    totals: Sequence[Block] = ()
    """What was compared and counted."""
    next_steps: Sequence[Block] = ()
    evidence: Sequence[Block] = ()
    background: Sequence[Sequence[Block]] = ()
    """More of it, in groups, each farther from the answer than the last."""
    is_comment: bool = False
    """Its Markdown is to be posted on GitHub, so its mark names the command and its size is cut."""

    @property
    def head(self) -> list[Block]:
        return [*self.answer, *self.totals, *self.next_steps]

    @property
    def body(self) -> list[Block]:
        return [*self.evidence, *itertools.chain(*self.background)]


def listing(heading: str, items: Sequence[Item]) -> list[Section]:
    """A section of items, or none if there are no items."""
    return [Section(heading, [Items(items)])] if items else []


def inline(text: str) -> str:
    """As every renderer draws a text that is not code: on one line, with no control character."""
    return one_line(text, _LONGEST)


def as_line(cell: str | Line) -> Line:
    return cell if isinstance(cell, Line) else Line(cell)


class Answer(Record):
    """Its fields are its JSON."""

    @property
    @abc.abstractmethod
    def exit_code(self) -> Exit: ...

    @abc.abstractmethod
    def document(self) -> Document:
        """What it says to people."""
