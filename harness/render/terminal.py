"""Draw a document on a terminal."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import assert_never

from rich.console import Console, ConsoleRenderable, RenderHook
from rich.text import Text

from harness.logs import printable
from harness.render.document import (
    Block,
    Chart,
    Code,
    Document,
    Extra,
    Fact,
    Facts,
    Grids,
    Items,
    Line,
    Section,
    Table,
    Tone,
    Typed,
    as_line,
    inline,
)

STYLES = {
    Tone.PLAIN: "",
    Tone.QUIET: "dim",
    Tone.GOOD: "green",
    Tone.WARNING: "yellow",
    Tone.BAD: "red",
    Tone.UNKNOWN: "magenta",
}
_NARROWEST = 20
_WIDEST_PROSE = 100
_INDENT = "  "


class _NoControls(RenderHook):
    """Any field of a result may come from a file that someone else wrote."""

    def process_renderables(self, renderables: list[ConsoleRenderable]) -> list[ConsoleRenderable]:
        for text in (each for each in renderables if isinstance(each, Text)):
            text.plain = printable(text.plain)
        return renderables


def console(*, errors: bool = False) -> Console:
    """It reads no markup, and leaves wrapping to the terminal so that commands can be copied."""
    made = Console(stderr=errors, markup=False, emoji=False, highlight=False, soft_wrap=True)
    made.push_render_hook(_NoControls())
    if not made.is_terminal and made.width == 80:
        made.width = 120
    return made


def print_document(out: Console, document: Document) -> None:
    if document.opening:
        out.print(Text(inline(document.opening), "bold"))
    ending = [*document.totals, *document.answer, *document.next_steps]
    evidence = [*itertools.chain(*reversed(document.background)), *document.evidence]
    if print_blocks(out, evidence) and ending:
        out.print()
    print_blocks(out, ending)


def print_blocks(out: Console, blocks: Sequence[Block]) -> bool:
    """Return whether there was anything to print."""
    lines = list(_spaced(blocks, out.width))
    for line in lines:
        out.print(line)
    return bool(lines)


def _spaced(blocks: Sequence[Block], width: int, indent: str = "") -> Iterator[Text]:
    """Sentences follow one another, and anything else stands apart."""
    last: Block | None = None
    for block in blocks:
        if lines := list(_lines(block, width, indent)):
            if last and not all(isinstance(each, Line | Typed) for each in (last, block)):
                yield Text()
            yield from lines
            last = block


def _lines(block: Block, width: int, indent: str) -> Iterator[Text]:
    match block:
        case Line(text, tone, is_bold):
            yield Text(indent + inline(text), f"{'bold' if is_bold else ''} {STYLES[tone]}".strip())
        case Typed(purpose, command):
            yield Text(f"{indent}{inline(purpose)}: {printable(command)}")
        case Items():
            yield from _items(block, indent)
        case Facts(facts, label_width):
            for fact in facts:
                yield _fact(fact, indent + inline(fact.label).ljust(label_width - 1) + " ", width)
        case Table():
            yield from _table(block, width, indent)
        case Code():
            yield from _code(block)
        case Chart():
            yield from _chart(block, width)
        case Grids(results):
            from harness.render.terminal_grid import draw_grids  # It loads the records of a run.

            yield from draw_grids(results, width)
        case Section(_, blocks, is_folded=True):
            for each in blocks:
                yield from _lines(each, width, indent)
        case Section(heading, blocks):
            yield Text(inline(heading), "bold")
            yield from _spaced(blocks, width, _INDENT)
        case Extra():
            pass
        case _:
            assert_never(block)


def _items(block: Items, indent: str) -> Iterator[Text]:
    under = indent + " " * max(block.label_width, 4)
    for item in block.shortened(block.most_in_terminal):
        if item.label:
            label = inline(item.label).ljust(block.label_width - 1)
            yield Text.assemble(indent, (label, STYLES[item.tone]), " ", inline(item.text))
        else:
            yield Text(indent + inline(item.text), STYLES[item.tone])
        yield from (Text(f"{under}- {inline(each)}") for each in item.evidence)
        yield from (Text(under + inline(each)) for each in item.details)


def _fact(fact: Fact, lead: str, width: int) -> Text:
    if fact.is_prose:
        lines = _wrapped(inline(fact.text), min(width, _WIDEST_PROSE) - len(lead))
    else:
        lines = printable(fact.text).split("\n")
    return Text.assemble((lead, "dim"), (_hanging(lines, len(lead)), STYLES[fact.tone]))


def _table(table: Table, width: int, indent: str) -> Iterator[Text]:
    """Only the last column is wrapped."""
    rows = [[inline(as_line(cell).text) for cell in row] for row in (table.heading, *table.rows)]
    if table.row_format:
        yield from (Text(indent + table.row_format.format(*row)) for row in rows[1:])
    else:
        widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
        for number, (*cells, last) in enumerate(rows):
            lead = indent + "".join(map(str.ljust, cells, widths))
            line = lead + _hanging(_wrapped(last, width - len(lead)), len(lead))
            yield Text(line.rstrip(), "" if number else "dim")
    if table.caption:
        yield Text(indent + inline(table.caption), "dim")


def _code(code: Code) -> Iterator[Text]:
    lines = printable(code.text).split("\n")
    shown = lines[: code.most_in_terminal]
    lead = "Code      " if code.file else ""
    if code.file:
        yield Text.assemble((lead, "dim"), inline(code.file))
    under = " " * len(lead)
    yield Text(under + _hanging(shown, len(lead)))
    if more := len(lines) - len(shown):
        yield Text(f"{under}... and {more} more lines", "dim")


def _chart(chart: Chart, width: int) -> Iterator[Text]:
    labels, values, intervals, marks = (
        max(len(getattr(row, part)) for row in chart.rows)
        for part in ("label", "value", "interval", "mark")
    )
    room = min(max(width - labels - values - intervals - marks - 13, 12), 48)
    yield Text(inline(chart.title), "bold")
    for row in chart.rows:
        low, middle, high = (round(place * (room - 1)) for place in row.places)
        bar = (" " * low + "-" * (middle - low) + "o" + "-" * (high - middle)).ljust(room)
        line = Text.assemble(
            f"  {inline(row.label):<{labels}}  {row.value:>{values}}  ",
            (f"{row.interval:<{intervals}}  |", "dim"),
            (bar, STYLES[row.tone]),
            ("|", "dim"),
            (f" {row.mark}", STYLES[row.tone]),
        )
        line.rstrip()
        yield line
    yield Text(inline(chart.caption), "dim")


def _wrapped(text: str, room: int) -> list[str]:
    room = max(room, _NARROWEST)
    return textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)


def _hanging(lines: Sequence[str], column: int) -> str:
    return ("\n" + " " * column).join(lines)
