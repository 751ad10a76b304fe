"""Draw a document as text that fits a terminal and reads without colour."""

import string
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import assert_never

from rich.console import Console, ConsoleRenderable, RenderHook
from rich.text import Text

from harness.engine.results.records import Result
from harness.logs import one_line, printable
from harness.outcomes import Role
from harness.render import document as doc
from harness.render.document import Line, Tone, inline
from harness.render.grid import TONES, Grid, drawn_grids, is_workaround, legend, marks, word

_STYLES = {
    Tone.PLAIN: "",
    Tone.QUIET: "dim",
    Tone.GOOD: "green",
    Tone.WARNING: "yellow",
    Tone.BAD: "red",
    Tone.UNKNOWN: "magenta",
}
_NARROWEST = 20
_WIDEST_PROSE = 98  # With the margin of a section, 100.
_LABEL_WIDTH = 8  # At least, so that most lists of one document line up.
_GAP = 2
_Keys = Mapping[str, Mapping[str, str]]
_LETTERS = {
    "pass": ".",
    "warn": "W",
    "fail": "F",
    "skip": "-",
    "error": "E",
    "broken": "B",
    "lost": "L",
    "unmeasured": "u",
}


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


def print_document(out: Console, document: doc.Document) -> None:
    body = list(_spaced(document.body(doc.Medium.TERMINAL), out.width))
    ending = list(_spaced(document.head(doc.Medium.TERMINAL), out.width))
    for line in (*body, Text(), *ending) if body and ending else body or ending:
        out.print(line)


def _aligned(rows: Iterable[Sequence[Text]], gap: int = _GAP) -> Iterator[Text]:
    """Each row as a line, with its cells in columns."""
    rows = list(rows)
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        line = Text()
        for cell, width in zip(row, widths, strict=True):
            line.append(cell).append(" " * (width - cell.cell_len + gap))
        line.rstrip()
        yield line


def _spaced(blocks: Sequence[doc.Block], width: int) -> Iterator[Text]:
    """Sentences follow one another, and anything else stands apart."""
    last: doc.Block | None = None
    for block in blocks:
        if lines := list(_lines(block, width)):
            if last and not all(isinstance(each, Line | doc.Typed) for each in (last, block)):
                yield Text()
            yield from lines
            last = block


def _lines(block: doc.Block, width: int) -> Iterator[Text]:
    match block:
        case Line(text, tone, is_bold):
            yield Text(inline(text), f"{'bold' if is_bold else ''} {_STYLES[tone]}".strip())
        case doc.Typed(purpose, command):
            yield Text(f"{inline(purpose)}: {printable(command)}")
        case doc.Items(items):
            yield from _items(items)
        case doc.Facts(facts):
            labelled = [(Line(label, Tone.QUIET), fact) for label, fact in facts]
            yield from _columns(labelled, min(width, _WIDEST_PROSE), are_facts=True)
        case doc.Table(heading, cells, caption):
            yield from _columns([[Line(name, Tone.QUIET) for name in heading], *cells], width)
            yield from [Text(inline(caption), "dim")] if caption else []
        case doc.Code(text):
            yield Text(printable(text))
        case doc.Chart(title, caption, rows):
            yield from (Text(inline(title), "bold"), *_chart(rows, width))
            yield Text(inline(caption), "dim")
        case doc.Grids(results):
            yield from _grids(results, width)
        case doc.Section(heading, blocks):
            yield Text(inline(heading), "bold")
            for each in blocks:
                is_code = isinstance(each, doc.Code)  # It is copied as it is.
                margin = Text("" if is_code else " " * _GAP)
                yield from (margin + line for line in _lines(each, width - len(margin)))
        case _:
            assert_never(block)


def _items(items: Sequence[doc.Item]) -> Iterator[Text]:
    labels = max([_LABEL_WIDTH, *(len(inline(item.label)) for item in items)]) + _GAP
    for item in items:
        if item.label:
            label = inline(item.label).ljust(labels)
            yield Text.assemble((label, _STYLES[item.tone]), inline(item.text))
        else:
            yield Text(inline(item.text), _STYLES[item.tone])
        under = " " * (labels if item.label else 4)
        yield from (Text(under + inline(each)) for each in item.details)


def _columns(
    rows: Sequence[Sequence[str | Line]], width: int, *, are_facts: bool = False
) -> Iterator[Text]:
    """Only the last column is wrapped, but for a quoted fact, which keeps its own lines."""
    least = _LABEL_WIDTH if are_facts else 0
    said = [list(map(doc.as_line, row)) for row in rows]
    leads = [[Text(inline(c.text).ljust(least), _STYLES[c.tone]) for c in row[:-1]] for row in said]
    taken = sum(max(map(len, column)) + _GAP for column in zip(*leads, strict=True))
    room = max(width - taken, _NARROWEST)
    wrap = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False).wrap
    cells = []
    for lead, (*_, last) in zip(leads, said, strict=True):
        if are_facts and isinstance(last.text, doc.Quoted):
            lines = printable(last.text).expandtabs().split("\n")
        else:
            lines = wrap(inline(last.text)) or [""]
        first, *others = (Text(line, _STYLES[last.tone]) for line in lines)
        cells += [[*lead, first], *([*(Text() for _ in lead), line] for line in others)]
    return _aligned(cells)


def _chart(rows: Sequence[doc.ChartRow], width: int) -> Iterator[Text]:
    values = max(len(row.value) for row in rows)
    taken = max(len(row.label + row.interval) for row in rows) + max(len(r.mark) for r in rows)
    room = min(max(width - values - taken - 13, 12), 48)
    cells = []
    for row in rows:
        low, middle, high = (round(place * (room - 1)) for place in row.places)
        bar = (" " * low + "-" * (middle - low) + "o" + "-" * (high - middle)).ljust(room)
        edge, style = ("|", "dim"), _STYLES[row.tone]
        drawn = Text.assemble(edge, (bar, style), edge, (f" {row.mark}", style))
        label = Text(f"  {inline(row.label)}")
        cells.append([label, Text(row.value.rjust(values)), Text(row.interval, "dim"), drawn])
    return _aligned(cells)


def _grids(results: Sequence[Result], width: int) -> Iterator[Text]:
    shown, left_out = drawn_grids(results)
    for number, grid in enumerate(shown):
        if number:
            yield Text()
        yield from grid_lines(grid, width)
    if left_out:
        yield Text(left_out, "dim")


def grid_lines(grid: Grid, width: int) -> Iterator[Text]:
    """In words where they fit, else in letters, and in as many blocks as the width needs."""
    keys = {scenario: _symptom_keys(cases.values()) for scenario, cases in grid.rows.items()}
    labels, rows = zip(*_grid_rows(grid, max(width // 2, 12)), strict=True)
    room = width - max(label.cell_len for label in labels)
    for is_compact, gap in ((False, 2), (True, 1)):
        columns = [_column(release, rows, keys, is_compact) for release in grid.releases]
        if len(blocks := _fitted(columns, room, gap)) == 1:
            break
    yield Text(grid.title, "bold")
    corner = [Text()] * (len(columns[0]) - len(rows))
    for block in blocks:
        yield from _aligned(zip([*corner, *labels], *block, strict=True), gap)
    yield from _legend(grid.results, keys, is_compact)


def _symptom_keys(rows: Iterable[dict[str, Result]]) -> dict[str, str]:
    """A letter for each symptom, where a scenario shows more than one."""
    symptoms = list(dict.fromkeys(r.symptom for row in rows for r in row.values() if r.symptom))
    return dict(zip(symptoms, string.ascii_lowercase, strict=False)) if len(symptoms) > 1 else {}


def _grid_rows(grid: Grid, longest: int) -> Iterator[tuple[Text, dict[str, Result]]]:
    """Each with its label. A script's one case stands beside the script's name."""
    for scenario, cases in grid.rows.items():
        if list(cases) == ["script"]:
            yield _label("", scenario, longest), cases["script"]
            continue
        yield _label("", scenario, longest, "bold"), {}
        for case, row in cases.items():
            yield _label("+ " if is_workaround(row) else "  ", case, longest), row


def _label(mark: str, name: str, longest: int, style: str = "") -> Text:
    label = mark + one_line(name)
    return Text(f"{mark:2}..{label[4 - longest :]}" if len(label) > longest else label, style)


def _column(
    release: str, rows: Iterable[dict[str, Result]], keys: _Keys, is_compact: bool
) -> list[Text]:
    """A compact one's heading stands upright: major, minor, patch."""
    heading = [*release.split(".", 2), ""][:3] if is_compact else [release]
    cells = [_cell(row[release], keys, is_compact) if release in row else Text() for row in rows]
    return [*(Text(part, "bold") for part in heading), *cells]


def _cell(result: Result, keys: _Keys, is_compact: bool) -> Text:
    key = keys[result.scenario].get(result.symptom or "", "")
    text = _LETTERS[word(result)] + key if is_compact else f"{word(result)} {key}".strip()
    style = _STYLES[TONES[result.outcome]]
    return Text(text + marks(result), f"{style} bold reverse" if result.surprise else style)


def _fitted(columns: Sequence[list[Text]], room: int, gap: int) -> list[list[list[Text]]]:
    """In blocks, of which each fits the room."""
    blocks: list[list[list[Text]]] = []
    left = 0
    for column in columns:
        needed = gap + max(map(len, column))
        if needed > left:
            blocks.append([])
            left = room
        blocks[-1].append(column)
        left -= needed
    return blocks


def _legend(results: Sequence[Result], keys: _Keys, is_compact: bool) -> Iterator[Text]:
    words = {word(result) for result in results} if is_compact else set()
    entries = [f"{letter} {name}" for name, letter in _LETTERS.items() if name in words]
    entries += legend(results)
    if any(result.role is Role.WORKAROUND for result in results):
        entries.append("+ workaround")
    if entries:
        yield Text("   ".join(entries), "dim")
    for scenario, letters in keys.items():
        if letters:
            listed = "   ".join(f"{letter} {symptom}" for symptom, letter in letters.items())
            yield Text(f"Symptoms of {scenario}:   {listed}", "dim")
