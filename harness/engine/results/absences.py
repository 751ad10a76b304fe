"""Why a cell of one run has no result in another: lost, removed on purpose, or just not run."""

import functools
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from harness.engine.results.records import SCRIPT, Result, Run, Verdict
from harness.outcomes import Outcome

COLLECTION = "(collection)"
"""Stands for a test's id where pytest failed to collect its whole folder."""


class Absence(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    LOST = "lost"


def holders(test: str) -> Iterator[str]:
    """What holds a test, nearest first: its function, class, file, folders, command, and ""."""
    name = test.partition("[")[0]
    ends = [found.start() + (found[0] == ":") for found in re.finditer(r"::|[:/]", name)]
    yield from [name] if name != test else []
    yield from (name[:end] for end in reversed(ends))
    yield ""


def why_lost(test: str, rows: Mapping[str, Verdict], session: Verdict) -> str | None:
    """The error that kept pytest from collecting a test, if one did."""
    for name in (*holders(test), COLLECTION):
        if (holder := rows.get(name)) and not holder.outcome.has_ended_well:
            what = "was skipped" if holder.outcome is Outcome.SKIP else "could not be collected"
            return f"{name} {what}: {holder.message or holder.reason}"
    is_whole = session.suite.whole if session.suite else session.outcome.has_ended_well
    return None if is_whole else session.message or session.reason


@dataclass(frozen=True)
class Rows:
    """The results of one scenario in one column, by case."""

    results: Mapping[str, Result]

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


def absence_of(
    result: Result, before: Rows, after: Rows, run: Run
) -> tuple[Absence | None, str | None]:
    """With the reason. `result` is one of `before`, and `run` is that of `after`."""
    if result.test is None or not after.sessions:
        own = [result] if result.test is None else before.sessions
        is_removed = bool(own) and all(_is_undeclared(each, run) for each in own)
        return Absence.REMOVED if is_removed else None, None
    for session in after.sessions:
        if reason := why_lost(result.case, after.results, session):
            return Absence.LOST, reason
    if not after.unseen.isdisjoint((result.case, *holders(result.case))):
        return None, "it still exists, and pytest did not run it"
    if before.files & after.files:
        return None, "pytest did not collect it, though the project's files are the same"
    return Absence.REMOVED, None


def _is_undeclared(result: Result, run: Run) -> bool:
    place = os.path.dirname(result.source or "?/") if result.case == SCRIPT else ""
    case = re.split(r"[@ ]", result.case)[0]  # Without its input's release, or "(session)".
    return place in run.declared and f"{result.scenario}/{case}" not in run.declared[place]
