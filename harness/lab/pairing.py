"""Find which columns and which tests of two runs go together, and why one has no partner."""

import functools
import os
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from harness.engine.results.lost_tests import holders, why_lost
from harness.engine.results.records import SCRIPT, ColumnRecord, Report, Result

Cells = dict[str, dict[str, Result]]
"""By scenario, then case."""

# NumPy 2 prints a scalar with its type, and an object's address is never the same.
_IN_A_REPR = re.compile(r"\bnp\.\w+\(([^()]*)\)|\bnp\.(True|False)_| at 0x[0-9a-fA-F]+")


class Absence(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    LOST = "lost"


def paired_columns(
    before: Sequence[Result], after: Sequence[Result]
) -> Iterator[tuple[Cells, Cells]]:
    """A column with no partner goes with an empty one."""
    old, new = _columns(before), _columns(after)
    partners = _partners(old, new)
    for name, column in old.items():
        yield column, new[partners[name]] if name in partners else {}
    taken = set(partners.values())
    yield from (({}, column) for name, column in new.items() if name not in taken)


def named_like(before: Report, after: Report) -> Sequence[Result]:
    """A project is named for its folder, which another checkout may call something else."""
    old, new = _only_project(before), _only_project(after)
    if old and new and old != new:
        return [result.model_copy(update={"scenario": new}) for result in before.results]
    return before.results


def _only_project(report: Report) -> str | None:
    names = {result.scenario for result in report.results}
    about = report.run.scenarios.get(min(names)) if len(names) == 1 else None
    is_project = about and about.is_users_code and report.results[0].case != SCRIPT
    return min(names) if is_project else None


def _columns(results: Sequence[Result]) -> dict[ColumnRecord, Cells]:
    """A cell that is there twice counts at its worst."""
    columns: dict[ColumnRecord, Cells] = {}
    for result in results:
        cases = columns.setdefault(result.column, {}).setdefault(result.scenario, {})
        if result.outcome.severity > cases.setdefault(result.case, result).outcome.severity:
            cases[result.case] = result
    return columns


def _sample(column: Cells) -> Result:
    return next(result for cases in column.values() for result in cases.values())


def _partners(
    old: Mapping[ColumnRecord, Cells],
    new: Mapping[ColumnRecord, Cells],
) -> dict[ColumnRecord, ColumnRecord]:
    """Like goes with like. What is left pairs up only where there is no other candidate."""
    if len(old) == len(new) == 1:
        return dict(zip(old, new, strict=True))
    partners = {column: column for column in old if column in new}
    likenesses: list[Callable[[Result], Hashable]] = [
        lambda result: result.variant,
        lambda result: result.tensorflow,
        lambda result: bool(result.cuda),
    ]
    for likeness in likenesses:
        groups: dict[Hashable, tuple[list[ColumnRecord], list[ColumnRecord]]] = {}
        taken = (set(partners), set(partners.values()))
        for side, columns in enumerate((old, new)):
            for column in columns.keys() - taken[side]:
                kin = (column.platform, column.device, likeness(_sample(columns[column])))
                groups.setdefault(kin, ([], []))[side].append(column)
        partners |= {
            left[0]: right[0] for left, right in groups.values() if len(left) == len(right) == 1
        }
    return partners


@dataclass(frozen=True)
class Rows:
    """The results of one scenario in one column, by case."""

    results: Mapping[str, Result]
    declared: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """That of their run."""

    @functools.cached_property
    def sessions(self) -> list[Result]:
        return [result for result in self.results.values() if result.is_session]

    @functools.cached_property
    def unseen(self) -> set[str]:
        return {name for each in self.sessions if each.suite for name in each.suite.unseen}

    @functools.cached_property
    def collected(self) -> set[str]:
        """The files and classes from which a test ran."""
        ran = (each for each in self.results.values() if each.test and each.outcome.is_verdict)
        return {name for each in ran for name in holders(each.case)}

    @functools.cached_property
    def files(self) -> set[str]:
        return {each.suite.files for each in self.sessions if each.suite and each.suite.files}


def paired_rows(before: Rows, after: Rows) -> Iterator[tuple[Result | None, Result | None]]:
    added = {case: row for case, row in after.results.items() if case not in before.results}
    by_plain_id = {_plain_id(row): case for case, row in added.items()}
    for case, row in before.results.items():
        if case in after.results:
            yield row, after.results[case]
        else:
            yield row, added.pop(by_plain_id.get(_plain_id(row), case), None)
    yield from ((None, row) for row in added.values())


def _plain_id(row: Result) -> str:
    """Without what goes with the release: a parameter's repr, or the maker of its input."""
    return _IN_A_REPR.sub(r"\1\2", row.case).replace(f"@{row.tensorflow}", "@")


def absence_of(result: Result, before: Rows, after: Rows) -> tuple[Absence | None, str | None]:
    """With the reason. `result` is one of `before`."""
    if result.test is None or not after.sessions:
        own = [result] if result.test is None else before.sessions
        is_removed = bool(own) and all(_is_undeclared(each, after.declared) for each in own)
        return Absence.REMOVED if is_removed else None, None
    for session in after.sessions:
        if reason := why_lost(result.case, after.results, session):
            return Absence.LOST, reason
    if not after.unseen.isdisjoint((result.case, *holders(result.case))):
        return None, "it still exists, and pytest did not run it"
    if before.files & after.files:
        return None, "pytest did not collect it, though the project's files are the same"
    is_parameter = "[" in result.case and next(holders(result.case)) in after.collected
    if is_parameter and result.tensorflow != after.sessions[0].tensorflow:
        return None, "pytest did not collect this parameter, which may depend on the release"
    return Absence.REMOVED, None


def _is_undeclared(result: Result, declared: Mapping[str, Sequence[str]]) -> bool:
    place = os.path.dirname(result.source or "?/") if result.case == SCRIPT else ""
    case = re.split(r"[@ ]", result.case)[0]  # Without its input's release, or "(session)".
    return place in declared and f"{result.scenario}/{case}" not in declared[place]
