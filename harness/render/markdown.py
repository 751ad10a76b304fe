"""Write a document as Markdown, for an issue, a pull request or a CI summary."""

import html
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from harness.engine.results.outputs import MARKDOWN_MARK
from harness.engine.results.words import count
from harness.logs import printable
from harness.render import document as doc
from harness.render.document import Line, Quoted, Section, Table, inline
from harness.render.grid import as_tables

_LONGEST_COMMENT = 65_400  # GitHub takes 65,536 characters. The rest is for our last line.
_MARKUP = re.compile(
    r"""
      [\\`*\[\]<|~&$\#@] | (?<!-)>
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore inside a word is no markup, and names have many.
    | ^[+-]
    """,
    re.VERBOSE,
)
_NUMBERING = re.compile(r"^(\d+)([.)])(?= |$)")


def markdown(document: doc.Document) -> str:
    mark = f"<!-- tf-harness {document.command} -->" if document.is_comment else MARKDOWN_MARK
    start = [mark, f"## {escaped(document.title)}"] if document.title else [mark]
    blocks = [*document.head(doc.Medium.MARKDOWN), *document.body(doc.Medium.MARKDOWN)]
    lines = [*start, *_spaced(blocks)]
    if document.is_comment and _length(lines) > _LONGEST_COMMENT:
        lines = _cut([*start, *_spaced(map(_unless_folded, blocks))])
    return "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    line = inline(text)
    if isinstance(text, Quoted) and line:
        return f"{_ticks(line, 1)} {line} {_ticks(line, 1)}"
    return _NUMBERING.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def table_lines(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Of cells that are Markdown already."""
    first, *others = (f"| {' | '.join(row)} |" for row in (heading, *rows))
    return [first, "|" + "---|" * len(heading), *others]


def _spaced(blocks: Iterable[doc.Block]) -> Iterator[str]:
    """A block of code counts as one line, so that no cut leaves it open."""
    last: doc.Block | None = None
    for block in blocks:
        if lines := list(_lines(block)):
            if all(isinstance(each, doc.Items | doc.Facts) for each in (last, block)):
                yield from ("", "<!-- -->")  # Or the two lists would become one.
            yield from lines if isinstance(block, doc.Grids) else ("", *lines)
            last = block


def _lines(block: doc.Block) -> Iterator[str]:
    match block:
        case Line(text, _, is_bold):
            yield _bold(text) if is_bold else escaped(text)
        case doc.Typed(purpose, command):
            yield f"{escaped(purpose)}:\n\n{_fenced(command)}"
        case doc.Items(items):
            for item in items:
                yield " ".join(filter(None, ("-", _bold(item.label), escaped(item.text))))
                yield from (f"  - {each}" for each in map(escaped, item.details) if each)
        case doc.Facts(facts):
            for label, fact in facts:
                yield f"- {_bold(label + ':')} {escaped(doc.as_line(fact).text)}"
        case Table(heading, rows, caption):
            yield from table_lines([*map(_cell, heading)], ([*map(_cell, row)] for row in rows))
            yield from ("", escaped(caption)) if caption else ()
        case doc.Code(text, language):
            yield _fenced(text, language)
        case doc.Chart(title, caption, rows):
            points = [(row.label, row.value, row.interval, row.mark) for row in rows]
            table = Table(("Release", "Value", "Interval", "Step"), points, caption)
            yield from _lines(Section(title, [table]))
        case doc.Grids(results):
            yield from _spaced(as_tables(results))
        case Section(heading, blocks, is_folded=True):
            yield f"<details><summary>{html.escape(inline(heading))}</summary>"
            yield from (*_spaced(blocks), "", "</details>")
        case Section(heading, blocks):
            yield from (f"### {escaped(heading)}", *_spaced(blocks))
        case _:
            assert_never(block)


def _bold(text: str) -> str:
    line = escaped(text)
    return f"**{line}**" if line else ""


def _cell(cell: str | Line) -> str:
    """A table is split at its bars before spans are read, and a backslash may undo an escape."""
    text = doc.as_line(cell).text
    return escaped(Quoted(text.replace("|", "\u00a6")) if isinstance(text, Quoted) else text)


def _fenced(text: str, language: str = "") -> str:
    text = printable(text)
    return f"{_ticks(text, 3)}{language}\n{text}\n{_ticks(text, 3)}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _length(lines: Iterable[str]) -> int:
    """A browser sends two characters for the end of a line."""
    return sum(len(line) + line.count("\n") + 2 for line in lines)


def _unless_folded(block: doc.Block) -> doc.Block:
    if isinstance(block, Section) and block.is_folded:
        return Line(f"{block.heading} is too long for a comment; --html has it.")
    return block


def _cut(lines: list[str]) -> list[str]:
    ends = itertools.accumulate(_length([line]) for line in lines)
    kept = sum(end <= _LONGEST_COMMENT for end in ends)
    if kept == len(lines):
        return lines
    left_out = count(len(lines) - kept, "more line")
    return [*lines[:kept], "", f"A comment has no room for {left_out}; --html has them all."]
