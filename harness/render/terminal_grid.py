"""Draw a grid as text that fits a terminal and reads without colour."""

import string
from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from harness import logs
from harness.engine.results.records import Result
from harness.outcomes import Role
from harness.render.grid import MARKS, TONES, Grid, abridged, grids, is_workaround, marks, word
from harness.render.terminal import STYLES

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


def draw_grids(results: Sequence[Result], width: int) -> Iterator[Text]:
    results, left_out = abridged(results)
    shown = [grid for grid in grids(results) if not grid.is_skipped]
    for number, grid in enumerate(shown):
        if number:
            yield Text()
        yield from draw(grid, width)
    if left_out:
        yield Text(left_out, "dim")


def draw(grid: Grid, width: int) -> Iterator[Text]:
    """In words where they fit, else in letters, and in as many blocks as the width needs."""
    cases = [f"  {case}" for cases in grid.rows.values() for case in cases]
    labels = min(max(map(len, [*grid.rows, *cases])), max(width // 2, 12))
    keys = {scenario: _symptom_keys(grid.results(scenario)) for scenario in grid.rows}
    table = _Table(grid, keys, labels, compact=False)
    if len(table.blocks(width)) > 1:
        table = _Table(grid, keys, labels, compact=True)
    yield Text(grid.title, "bold")
    for block in table.blocks(width):
        yield from table.draw(block)
    yield from _legend(table, keys)


def _symptom_keys(results: Sequence[Result]) -> dict[str, str]:
    """A letter for each symptom, where a scenario shows more than one."""
    symptoms = list(dict.fromkeys(result.symptom for result in results if result.symptom))
    return dict(zip(symptoms, string.ascii_lowercase, strict=False)) if len(symptoms) > 1 else {}


class _Table:
    def __init__(
        self, grid: Grid, keys: Mapping[str, Mapping[str, str]], labels: int, *, compact: bool
    ):
        self.grid = grid
        self.compact = compact
        self._keys = keys
        self._labels = labels
        self._gap = 1 if compact else 2
        self._widths = {release: max(map(len, self._heading(release))) for release in grid.releases}
        for result in self.results():
            widest = max(self._widths[result.tensorflow], len(self._cell(result)))
            self._widths[result.tensorflow] = widest

    def results(self) -> list[Result]:
        return [result for scenario in self.grid.rows for result in self.grid.results(scenario)]

    def blocks(self, width: int) -> list[list[str]]:
        blocks: list[list[str]] = [[]]
        used = self._labels
        for release, needed in self._widths.items():
            if blocks[-1] and used + self._gap + needed > width:
                blocks.append([])
                used = self._labels
            blocks[-1].append(release)
            used += self._gap + needed
        return blocks

    def draw(self, releases: list[str]) -> Iterator[Text]:
        for parts in zip(*map(self._heading, releases), strict=True):
            headings = {
                release: Text(part, "bold") for release, part in zip(releases, parts, strict=True)
            }
            yield self._line("", headings)
        for scenario, cases in self.grid.rows.items():
            alone = list(cases) == ["script"]
            if not alone:
                yield Text(logs.one_line(scenario), "bold")
            for case, row in cases.items():
                cells = {
                    release: self._cell(row[release]) if release in row else Text()
                    for release in releases
                }
                label = f"{'+' if is_workaround(row) else ' '} {logs.one_line(case)}"
                yield self._line(logs.one_line(scenario) if alone else label, cells)

    def _heading(self, release: str) -> list[str]:
        """Compact headings stand upright: major, minor, patch."""
        return [*release.split(".", 2), ""][:3] if self.compact else [release]

    def _cell(self, result: Result) -> Text:
        key = self._keys[result.scenario].get(result.symptom or "", "")
        shown = word(result)
        text = _LETTERS[shown] + key if self.compact else f"{shown} {key}".strip()
        style = STYLES[TONES[result.outcome]]
        return Text(text + marks(result), f"{style} bold reverse" if result.surprise else style)

    def _line(self, label: str, cells: Mapping[str, Text]) -> Text:
        if len(label) > self._labels:
            label = ("+ .." if label.startswith("+ ") else "  ..") + label[4 - self._labels :]
        line = Text(label)
        line.pad_right(self._labels - line.cell_len)
        for release, cell in cells.items():
            line.append(" " * self._gap).append(cell)
            line.pad_right(self._widths[release] - len(cell))
        line.rstrip()
        return line


def _legend(table: _Table, keys: Mapping[str, Mapping[str, str]]) -> Iterator[Text]:
    results = table.results()
    words = {word(result) for result in results} if table.compact else set()
    used = "".join(map(marks, results))
    entries = [f"{letter} {name}" for name, letter in _LETTERS.items() if name in words]
    entries += [f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in used]
    if any(result.role is Role.WORKAROUND for result in results):
        entries.append("+ workaround")
    if entries:
        yield Text("   ".join(entries), "dim")
    for scenario, letters in keys.items():
        if letters:
            listed = "   ".join(f"{letter} {symptom}" for symptom, letter in letters.items())
            yield Text(logs.printable(f"Symptoms of {scenario}:   {listed}"), "dim")
