"""Hold a run against the one at the start: which tests no longer pass, and because of what."""

import collections
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

from harness.engine.results import amounts
from harness.engine.results.absences import COLLECTION, holders
from harness.engine.results.measured import Comparison
from harness.engine.results.records import Result, Verdict, without_echoes
from harness.errors import Blocked, Unavailable
from harness.outcomes import Cause, Outcome
from harness.tools.upgrade.runs import Ran, is_unjudged

_SAMPLES = 3
_MISSING_NAMES = ("AttributeError", "ImportError", "ModuleNotFoundError")
_NOTHING_COLLECTED = 5  # The exit code of pytest, and of unittest from Python 3.12.


class Stage(IntEnum):
    """How far a test got."""

    INSTALL = 0
    SESSION = 1
    COLLECTION = 2
    TEST = 3


@dataclass(frozen=True, eq=False)
class Break:
    """Why one test does not pass."""

    row: Result
    """The test's own, wherever it was last seen."""
    witness: Verdict
    """Its result, or that of the file or the session which kept it from running."""
    stage: Stage

    @property
    def is_measured(self) -> bool:
        return self.witness.cause is Cause.MEASURED

    @property
    def is_of_whole(self) -> bool:
        """No test can stand for it."""
        return self.row.is_session or self.is_measured

    @property
    def key(self) -> object:
        if self.is_measured:
            return self.row.case, self.witness.symptom
        return self.witness.cause_key if self.stage else (self.witness.outcome, self.package)

    @property
    def message(self) -> str:
        return self.witness.message or ""

    @property
    def package(self) -> str | None:
        return self.witness.raised_in

    @property
    def may_be_chance(self) -> bool:
        is_of_a_test = self.stage is Stage.TEST or self.row.is_session
        return is_of_a_test and not self.is_measured and self.witness.outcome is not Outcome.SKIP

    @property
    def is_certain(self) -> bool:
        """Enough so that the search need not wait for it to be run again."""
        return not self.may_be_chance or self.witness.exception in _MISSING_NAMES

    def is_like(self, other: "Break | None") -> bool:
        """Releases reword their messages, so the same exception on the same line is enough."""
        if other is None:
            return False
        places = {(each.exception, each.location) for each in (self.witness, other.witness)}
        return self.key == other.key or (len(places) == 1 and all(*places))


Breaks = dict[str, Break]
"""By the test's name."""


def too_much(row: Result, comparison: Comparison) -> Break:
    said = {"message": amounts.phrase(comparison), "symptom": comparison.quantity, "logs": ()}
    witness = row.model_copy(update={"outcome": Outcome.FAIL, "cause": Cause.MEASURED, **said})
    return Break(row, witness, Stage.TEST)


def grouped(breaks: Mapping[str, Break]) -> list[Breaks]:
    """By cause, the largest first."""
    groups: dict[object, Breaks] = {}
    for name, each in breaks.items():
        groups.setdefault(each.key, {})[name] = each
    return sorted(groups.values(), key=len, reverse=True)


def samples(breaks: Mapping[str, Break]) -> Breaks:
    """A few tests stand for each cause in a search, since its end is checked with them all."""
    return {name: group[name] for group in grouped(breaks) for name in list(group)[:_SAMPLES]}


class Standard:
    """What passes at the start, and what is set aside because it does not."""

    def __init__(self, start: Ran) -> None:
        self.start = start
        rows = start.rows
        self.kept = {
            name: row
            for name, row in rows.items()
            if row.outcome.has_ended_well and not (row.flaky or row.is_session)
        }
        self.set_aside = {
            name: Break(row, row, Stage.TEST)
            for name, row in _own_failures(rows).items()
            if name not in self.kept
        }

    def breaks(self, ran: Ran, only: Mapping[str, Result] | None = None) -> Breaks:
        """Among `only`, if just those were run."""
        tests = self.kept if only is None else only
        if isinstance(ran.refusal, Blocked | Unavailable):
            refused = _as_verdict(ran.refusal)
            return {name: Break(row, refused, Stage.INSTALL) for name, row in tests.items()}
        if ran.refusal:
            return {}
        is_in_doubt = any(why_unjudged(ran, self.start))
        renamed = self._renamed(ran.rows) if only is None else ()
        found = {
            name: each
            for name in tests
            if name in self.kept and name not in renamed
            if (each := self._break(name, ran.rows, is_whole=only is None, is_in_doubt=is_in_doubt))
        }
        told = {id(each.witness) for each in found.values()}
        for name, row in _own_failures(ran.rows).items():
            is_asked = only is None or name in only
            if is_asked and id(row) not in told and not self._was_failing(name, row):
                found[name] = Break(row, row, Stage.SESSION if row.is_session else Stage.TEST)
        return found

    def _break(
        self, name: str, rows: Mapping[str, Result], *, is_whole: bool, is_in_doubt: bool
    ) -> Break | None:
        before = self.kept[name]
        if row := rows.get(name):
            if row.outcome is Outcome.SKIP and not is_unjudged(row):
                return Break(row, _as_skipped(row), Stage.TEST)
            is_worse = _is_troubled(row) and not _is_troubled(before)
            return Break(row, row, Stage.TEST) if row.outcome is Outcome.FAIL or is_worse else None
        for holder in filter(None, map(rows.get, (*holders(name), COLLECTION))):
            if holder.outcome is Outcome.FAIL:
                return Break(before, holder, Stage.COLLECTION)
            if holder.outcome is Outcome.SKIP:
                return Break(before, _as_skipped(holder), Stage.COLLECTION)
        if is_in_doubt:
            return None
        for session in (row for row in _own_failures(rows).values() if row.is_session):
            if is_whole or session.exit_code != _NOTHING_COLLECTED:
                return Break(before, session, Stage.SESSION)
        gone = Verdict(outcome=Outcome.SKIP, message="It is no longer collected")
        return Break(before, gone, Stage.COLLECTION)

    def _renamed(self, rows: Mapping[str, Result]) -> Collection[str]:
        """A parameter's id may be a repr that a new NumPy writes differently."""
        added = collections.Counter(
            _function(name)
            for name, row in rows.items()
            if name not in self.start.rows and row.outcome.is_verdict
        )
        gone = [name for name in self.kept if name not in rows]
        missing = collections.Counter(map(_function, gone))
        return {name for name in gone if added[_function(name)] >= missing[_function(name)]}

    def _was_failing(self, name: str, row: Result) -> bool:
        if row.is_session:
            return name in self.set_aside and self.set_aside[name].witness.cause is row.cause
        return any(each in self.set_aside for each in (name, *holders(name)))


def why_unjudged(ran: Ran, start: Ran | None = None) -> Iterator[str]:
    """What had no result at the `start` either tells nothing of this release."""
    if ran.refusal and not isinstance(ran.refusal, Blocked | Unavailable):
        yield str(ran.refusal)
    for name, row in ran.rows.items():
        before = start.rows.get(name) if start else None
        if _has_no_result(row) and not (before and _has_no_result(before)):
            yield row.reason or "it has no result"


def _has_no_result(row: Result) -> bool:
    return is_unjudged(row) or (row.outcome is Outcome.SKIP and row.test is None)


def _own_failures(rows: Mapping[str, Result]) -> dict[str, Result]:
    failed: Iterable[Result] = (
        row for row in rows.values() if row.outcome is Outcome.FAIL or row.flaky
    )
    own = set(map(id, without_echoes(failed)))
    return {name: row for name, row in rows.items() if id(row) in own}


def _is_troubled(row: Result) -> bool:
    """A child died, say, or the loss is NaN. A script that only prints a warning passes."""
    return row.outcome is Outcome.WARN and bool(row.test or row.message not in row.warnings)


def _function(name: str) -> str:
    return name.partition("[")[0]


def _as_skipped(row: Result) -> Result:
    return row.model_copy(update={"message": f"Skipped: {row.reason}"})


def _as_verdict(refusal: Blocked | Unavailable) -> Verdict:
    if isinstance(refusal, Unavailable):
        return Verdict(outcome=Outcome.SKIP, message=str(refusal))
    package = next(iter(refusal.packages), None)
    return Verdict(outcome=Outcome.FAIL, message=str(refusal), raised_in=package)
