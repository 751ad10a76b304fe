"""Draw a grid as text that fits a terminal and reads without colour."""

import string
from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from harness import logs
from harness.engine.results.records import Result
from harness.outcomes import Role
from harness.render.grid import (
    TONES,
    Grid,
    drawn_grids,
    grouped,
    is_workaround,
    legend,
    marks,
    word,
)
from harness.render.terminal import STYLES, aligned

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


def draw_grids(results: Sequence[Result], width: int) -> Iterator[Text]:
    shown, left_out = drawn_grids(results)
    for number, grid in enumerate(shown):
        if number:
            yield Text()
        yield from draw(grid, width)
    if left_out:
        yield Text(left_out, "dim")


def draw(grid: Grid, width: int) -> Iterator[Text]:
    """In words where they fit, else in letters, and in as many blocks as the width needs."""
    scenarios = grouped(grid.results, lambda each: each.scenario)
    keys = {name: _symptom_keys(results) for name, results in scenarios.items()}
    labels, rows = zip(*_rows(grid, max(width // 2, 12)), strict=True)
    room = width - max(label.cell_len for label in labels)
    for is_compact, gap in ((False, 2), (True, 1)):
        columns = [
            [
                *_heading(release, is_compact),
                *(_cell(r.get(release), keys, is_compact) for r in rows),
            ]
            for release in grid.releases
        ]
        if len(blocks := _fitted(columns, room, gap)) == 1:
            break
    yield Text(grid.title, "bold")
    corner = [Text()] * (len(columns[0]) - len(rows))
    for block in blocks:
        yield from aligned(zip([*corner, *labels], *block, strict=True), gap)
    yield from _legend(grid.results, keys, is_compact)


def _symptom_keys(results: Sequence[Result]) -> dict[str, str]:
    """A letter for each symptom, where a scenario shows more than one."""
    symptoms = list(dict.fromkeys(result.symptom for result in results if result.symptom))
    return dict(zip(symptoms, string.ascii_lowercase, strict=False)) if len(symptoms) > 1 else {}


def _rows(grid: Grid, longest: int) -> Iterator[tuple[Text, dict[str, Result]]]:
    """Each with its label. A script's one case stands beside the script's name."""
    for scenario, cases in grid.rows.items():
        if list(cases) == ["script"]:
            yield _label("", scenario, longest), cases["script"]
            continue
        yield _label("", scenario, longest, "bold"), {}
        for case, row in cases.items():
            yield _label("+ " if is_workaround(row) else "  ", case, longest), row


def _label(mark: str, name: str, longest: int, style: str = "") -> Text:
    label = mark + logs.one_line(name)
    return Text(f"{mark:2}..{label[4 - longest :]}" if len(label) > longest else label, style)


def _heading(release: str, is_compact: bool) -> list[Text]:
    """Compact headings stand upright: major, minor, patch."""
    parts = [*release.split(".", 2), ""][:3] if is_compact else [release]
    return [Text(part, "bold") for part in parts]


def _cell(result: Result | None, keys: _Keys, is_compact: bool) -> Text:
    if result is None:
        return Text()
    key = keys[result.scenario].get(result.symptom or "", "")
    text = _LETTERS[word(result)] + key if is_compact else f"{word(result)} {key}".strip()
    style = STYLES[TONES[result.outcome]]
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
