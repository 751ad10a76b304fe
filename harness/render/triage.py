"""A triage's answer, for a terminal and as a comment to paste. Its page has the same words."""

import collections
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.engine.results import words
from harness.lab.comparator import ChangeKind
from harness.logs import one_line, printable
from harness.tools.triage.answer import (
    BugStatus,
    Triage,
    TriagedFolder,
    TriageRun,
    TriageVerdict,
    Understood,
)
from harness.tools.triage.github import is_url

_MOST_CODE_LINES = 30
_LONGEST_COMMENT = 65_000  # GitHub takes 65,536 characters. The rest is for our mark and last line.
_TOO_MUCH_CODE = "The code that was run is too long for a comment; `--dry-run` shows all of it."
_STYLES = {TriageVerdict.REPRODUCED: "bold red", TriageVerdict.NOT_REPRODUCED: "bold"}
_SEEN = {"shown": "yes", "absent": "no", "other-failure": "no", "unclear": "cannot tell"}
RUNS = ("TensorFlow", "Python", "Symptom", "What happened")
REPORTS = ("Report", "Release", "Verdict", "Newest", "Why")


def print_understood(out: Console, understood: Understood, *, whole: bool = False) -> None:
    for label, text in facts(understood):
        out.print(Text.assemble((f"{label:<10}", "dim"), one_line(text)))
    lines = printable(understood.code).split("\n") if understood.code else []
    shown = lines if whole else lines[:_MOST_CODE_LINES]
    if lines:
        out.print(Text.assemble((f"{'Code':<10}", "dim"), str(understood.file)))
    for line in shown:
        out.print(f"{'':10}{line}")
    if len(shown) < len(lines):
        out.print(Text(f"{'':10}... and {len(lines) - len(shown)} more lines", "dim"))


def print_answer(out: Console, answer: Triage | TriagedFolder) -> None:
    if isinstance(answer, Triage):
        _print_triage(out, answer)
    else:
        _print_folder(out, answer.reports)


def answer_markdown(answer: Triage | TriagedFolder, command: str) -> str:
    """Whatever came from a report or its code is in a code span, where nothing is a link."""
    again = ["", "To repeat this:", "", *_fenced(command)]
    room = _LONGEST_COMMENT - _length(again)
    if isinstance(answer, Triage):
        lines, details = _triage_lines(answer), _details(answer.understood)
        lines += details if _length(lines + details) <= room else ["", _TOO_MUCH_CODE]
    else:
        lines = _folder_lines(answer.reports)
    lines = _cut_to(room, lines)
    return "\n".join(["<!-- tf-harness triage -->", *lines, *again]) + "\n"


def _print_triage(out: Console, triage: Triage) -> None:
    if triage.title:
        out.print(Text(one_line(triage.title), "bold"))
    if triage.understood.code:
        print_understood(out, triage.understood)
        out.print()
    if triage.runs:
        out.print(_table(RUNS, [run_row(run) for run in triage.runs]))
        out.print(Text(f"On {triage.runs[0].place}.\n", "dim"))
    out.print(Text(headline(triage), _STYLES.get(triage.verdict, "bold yellow")))
    for line in grounds(triage):
        out.print(line)


def _print_folder(out: Console, triages: Sequence[Triage]) -> None:
    rows = [(*row[:-1], one_line(row[-1], 160)) for row in map(report_row, triages)]
    out.print(_table(REPORTS, rows))
    out.print(Text(f"\n{totals(triages)}", "bold"))


def _triage_lines(triage: Triage) -> list[str]:
    lines = [f"**{headline(triage)}**", "", _span(triage.reason)]
    if triage.runs:
        rows = [(*row[:-1], _cell(row[-1])) for row in map(run_row, triage.runs)]
        lines += ["", *_markdown_table(RUNS, rows), "", f"On {triage.runs[0].place}."]
    if history := [*_history(triage), *map(_span, _blame_notes(triage))]:
        lines += ["", *(f"- {line}" for line in history)]
    return lines


def _details(understood: Understood) -> list[str]:
    if not understood.code:
        return []
    lines = ["", "<details><summary>What was run</summary>", ""]
    lines += [f"- {label}: {_span(text)}" for label, text in facts(understood)]
    return [*lines, "", *_fenced(understood.code, "python"), "", "</details>"]


def _length(lines: Sequence[str]) -> int:
    """A browser sends two characters for the end of a line."""
    return sum(len(line) + line.count("\n") + 2 for line in lines)


def _cut_to(room: int, lines: list[str]) -> list[str]:
    kept = sum(end <= room for end in itertools.accumulate(_length([line]) for line in lines))
    if kept == len(lines):
        return lines
    left_out = words.count(len(lines) - kept, "more line")
    return [*lines[:kept], "", f"A comment has no room for {left_out}; `--html` has them all."]


def _folder_lines(triages: Sequence[Triage]) -> list[str]:
    rows = [(_cell(row[0]), *row[1:-1], _cell(row[-1])) for row in map(report_row, triages)]
    return [f"**{totals(triages)}**", "", *_markdown_table(REPORTS, rows)]


def headline(triage: Triage) -> str:
    if triage.verdict is TriageVerdict.NO_REPRODUCER:
        return "No reproducer."
    start = {
        TriageVerdict.REPRODUCED: "Reproduced",
        TriageVerdict.NOT_REPRODUCED: "Not reproduced",
    }.get(triage.verdict, "Cannot verify")
    sentences = [f"{start} on {triage.reported}." if triage.reported else f"{start}."]
    newest = f"the newest release, {triage.newest}"
    if triage.latest is BugStatus.AFFECTED:
        is_same = triage.newest == triage.reported
        sentences.append("That is the newest release." if is_same else f"It shows on {newest}.")
    elif triage.latest is BugStatus.FIXED:
        sentences.append(f"It is fixed on {newest}.")
    elif triage.verdict is TriageVerdict.REPRODUCED:
        sentences.append(f"Whether it is fixed on {newest}, cannot be told.")
    if triage.nightly:
        sentences.append(f"Nightly: {triage.nightly}.")
    return " ".join(sentences)


def grounds(triage: Triage) -> list[str]:
    return [_sentence(triage.reason), *_history(triage), *_blame_notes(triage)]


def facts(understood: Understood) -> Iterator[tuple[str, str]]:
    yield "Release", understood.release or "not named"
    yield "Python", understood.python or "not named"
    yield "Symptom", f"{understood.kind}: {understood.symptom}" if understood.kind else "not shown"
    if understood.packages:
        yield "Packages", " ".join(understood.packages)
    yield from (("Note", note) for note in understood.notes)


def _history(triage: Triage) -> Iterator[str]:
    """In our own words and versions alone."""
    if day := triage.later_dependencies:
        yield f"It takes later dependencies than those of the release's day (--deps {day})."
    for edge in triage.boundaries:
        verb = "began" if edge.kind is ChangeKind.REGRESSED else "was fixed"
        unknown = f" ({words.listed(edge.unknown)} could not be judged)" if edge.unknown else ""
        yield f"It {verb} after {edge.before}, by {edge.after}{unknown}."
    for blame in (each for each in triage.blame if each.packages):
        moves = (
            f"{p.name} {p.before or 'absent'} to {p.after or 'absent'}" for p in blame.packages
        )
        yield f"The change that does it: {', '.join(moves)}."


def _blame_notes(triage: Triage) -> list[str]:
    notes = (*triage.search_notes, *(each.note for each in triage.blame))
    return [one_line(note) for note in notes if note]


def run_row(run: TriageRun) -> tuple[str, ...]:
    deps = "" if run.deps == "release" else f", dependencies of {run.deps}"
    return run.tensorflow + deps, run.python or "", _SEEN[run.seen], run.summary


def report_row(triage: Triage) -> tuple[str, ...]:
    name = triage.source if is_url(triage.source) else PurePath(triage.source).name
    nightly = f"; nightly {triage.nightly}" if triage.nightly else ""
    why = " ".join([*_history(triage), triage.reason])
    return one_line(name), triage.reported or "", triage.verdict, triage.latest + nightly, why


def totals(triages: Sequence[Triage]) -> str:
    counts = collections.Counter(each.verdict for each in triages)
    verdicts = ", ".join(f"{counts[each]} {each}" for each in TriageVerdict if counts[each])
    fixed, affected = (
        sum(t.latest is each for t in triages) for each in (BugStatus.FIXED, BugStatus.AFFECTED)
    )
    newest = next((each.newest for each in triages if each.newest), None)
    by_now = f" On {newest}: {fixed} fixed, {affected} still affected." if newest else ""
    return f"{words.count(len(triages), 'report')}: {verdicts}.{by_now}"


def _sentence(text: str) -> str:
    line = one_line(text)
    return line[:1].upper() + line[1:] if line.startswith(("it", "the ", "no ")) else line


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for name in heading:
        table.add_column(name, no_wrap=name != heading[-1], overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    return table


def _markdown_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)]


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(text: str) -> str:
    line = one_line(text)
    return f"{_ticks(line, 1)} {line} {_ticks(line, 1)}"


def _cell(text: str) -> str:
    """A table is split at its bars before spans are read, and a backslash may undo an escape."""
    return _span(text.replace("|", "\u00a6"))


def _fenced(text: str, language: str = "") -> list[str]:
    text = printable(text)
    return [_ticks(text, 3) + language, text, _ticks(text, 3)]
