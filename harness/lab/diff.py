"""Compare two sets of results."""

from collections.abc import Callable, Collection, Iterator, Sequence
from enum import StrEnum
from typing import TypedDict

from harness import logs
from harness.engine.results import amounts, printed
from harness.engine.results.absences import Absence, Rows, absence_of
from harness.engine.results.comparing import compare_measurements
from harness.engine.results.measured import Comparison, Shift, overall
from harness.engine.results.metrics import Tolerance, drifts, improved
from harness.engine.results.record import FORMAT, Record
from harness.engine.results.records import EnvironmentRecord, Report, Result, Run, Verdict
from harness.errors import Exit
from harness.lab.pairing import Cells, named_like, paired_columns
from harness.outcomes import Cause, Outcome


class ChangeKind(StrEnum):
    REGRESSED = "regressed"
    FIXED = "fixed"
    CHANGED = "changed"
    UNKNOWN = "unknown"


KIND_OF_SHIFT = {
    Shift.WORSE: ChangeKind.REGRESSED,
    Shift.BETTER: ChangeKind.FIXED,
    Shift.UNKNOWN: ChangeKind.UNKNOWN,
}


class Change(Record):
    scenario: str
    case: str
    kind: ChangeKind
    before: Result | None
    after: Result | None
    details: tuple[str, ...] = ()
    absence: Absence | None = None
    """Why one side has no verdict, where that is known."""
    gap: bool = False
    """It could hide a failure."""
    measured: tuple[Comparison, ...] = ()


class MeasuredCell(Record):
    scenario: str
    case: str
    before: str
    after: str
    """The two environments."""
    comparisons: tuple[Comparison, ...]


class NewWarning(Record):
    text: str
    cells: tuple[str, ...]


class PackageChange(Record):
    name: str
    before: str | None
    after: str | None


class EnvironmentChange(Record):
    before: str
    after: str
    packages: tuple[PackageChange, ...]
    distributions: tuple[str, str] | None = None
    """Set when TensorFlow comes from another, such as its CUDA build for want of a CPU wheel."""


class Diff(Record):
    format: int = FORMAT
    before: str
    after: str
    changes: tuple[Change, ...]
    unchanged: int
    environments: tuple[EnvironmentChange, ...]
    warnings: tuple[NewWarning, ...] = ()
    measured: tuple[MeasuredCell, ...] = ()
    """Every cell that was measured, whether it changed or not."""
    incomplete: tuple[str, ...] = ()
    """Why a failure could be missing from the changes, in sentences."""
    notes: tuple[str, ...] = ()
    """Those of the two runs."""

    @property
    def has_compared(self) -> bool:
        kinds = {change.kind for change in self.changes}
        return bool(self.unchanged or kinds - {ChangeKind.UNKNOWN})

    @property
    def exit_code(self) -> Exit:
        if any(change.kind is ChangeKind.REGRESSED for change in self.changes):
            return Exit.SURPRISE
        has_gap = self.incomplete or any(change.gap for change in self.changes)
        return Exit.OK if self.has_compared and not has_gap else Exit.NO_ANSWER


def compare(before: Verdict | None, after: Verdict | None) -> ChangeKind | None:
    """None means no change."""
    if not (before and after and before.outcome.is_verdict and after.outcome.is_verdict):
        return ChangeKind.UNKNOWN
    if after.outcome.severity > before.outcome.severity:
        return ChangeKind.REGRESSED
    if after.outcome.severity < before.outcome.severity:
        return ChangeKind.FIXED
    return None if before.signature == after.signature else ChangeKind.CHANGED


class Judging(TypedDict, total=False):
    """What `diff` judges in place of warnings."""

    by_output: bool
    quantities: Sequence[str]


def diff(
    before: Report,
    after: Report,
    names: tuple[str, str] | None = None,
    tolerance: Tolerance | None = None,
    *,
    by_output: bool = False,
    quantities: Sequence[str] = (),
) -> Diff:
    """Without `quantities`, those are judged that the first side was measured for."""
    margins = tolerance or Tolerance()
    measured = []

    def between(old: Result, new: Result) -> Change | None:
        if comparisons := _comparisons(old, new, quantities, margins):
            where = {"before": old.environment, "after": new.environment}
            measured.append(
                MeasuredCell(scenario=new.scenario, case=new.case, comparisons=comparisons, **where)
            )
            return _by_quantity(old, new, comparisons, margins)
        return (_by_output if by_output else _between)(old, new, margins)

    columns = list(paired_columns(named_like(before, after), after.results))
    judged = [change for old, new in columns for change in _changes(old, new, after.run, between)]
    first, second = names or (before.run.id, after.run.id)
    return Diff(
        before=first,
        after=second,
        changes=tuple(filter(None, judged)),
        unchanged=judged.count(None),
        environments=tuple(_environment_changes(before, after, columns)),
        warnings=warnings_added(columns),
        measured=tuple(measured),
        incomplete=tuple(dict.fromkeys([*before.lacking, *after.incomplete])),
        notes=tuple(dict.fromkeys([*before.run.notes, *after.run.notes])),
    )


def _changes(
    old: Cells, new: Cells, run: Run, between: Callable[[Result, Result], Change | None]
) -> Iterator[Change | None]:
    """One for each cell of either column."""
    for scenario in old | new:
        before, after = Rows(old.get(scenario, {})), Rows(new.get(scenario, {}))
        for case, result in before.results.items():
            if case in after.results:
                yield between(result, after.results[case])
            elif result.outcome is Outcome.FAIL and case in after.collected:
                yield _change(ChangeKind.FIXED, result, None, "it can be collected now")
            else:
                absence, reason = absence_of(result, before, after, run)
                yield _change(ChangeKind.UNKNOWN, result, None, reason, absence=absence)
        for result in (each for case, each in after.results.items() if case not in before.results):
            kind = ChangeKind.REGRESSED if result.outcome is Outcome.FAIL else ChangeKind.UNKNOWN
            absence = Absence.ADDED if result.outcome.is_verdict else None
            yield _change(kind, None, result, absence=absence)


def _between(before: Result, after: Result, tolerance: Tolerance) -> Change | None:
    both_ended_well = before.outcome.has_ended_well and after.outcome.has_ended_well
    worse, better = _moved(before, after, tolerance) if both_ended_well else ([], [])
    if worse:
        return _change(ChangeKind.REGRESSED, before, after, *worse, *better)
    if before.outcome is Outcome.SKIP and after.outcome is Outcome.FAIL:
        return _change(ChangeKind.REGRESSED, before, after)
    if after.lost:
        return _change(ChangeKind.UNKNOWN, before, after, after.reason, absence=Absence.LOST)
    kind = compare(before, after)
    if kind is ChangeKind.CHANGED and after.is_session and after.cause is not Cause.EXIT:
        kind = ChangeKind.REGRESSED  # A crash or a hang is no part of a known collection error.
    return _change(kind or ChangeKind.FIXED, before, after, *better) if kind or better else None


def _moved(
    before: Result, after: Result, tolerance: Tolerance, skipped: Collection[str] = ()
) -> tuple[list[str], list[str]]:
    """The reported metrics that regressed, and those that improved."""
    gains = improved(before.metrics, after.metrics, before.better | after.better)

    def drifted(is_gain: bool) -> list[str]:
        old, new = (
            {k: v for k, v in side.metrics.items() if (k in gains) == is_gain and k not in skipped}
            for side in (before, after)
        )
        return list(drifts(old, new, tolerance))

    return drifted(False), [f"{each}, which is better" for each in drifted(True)]


def _comparisons(
    before: Result, after: Result, quantities: Sequence[str], tolerance: Tolerance
) -> tuple[Comparison, ...]:
    """A suite is measured as a whole. A side that did not end well is told by its outcome."""
    if after.test or not (before.outcome.has_ended_well and after.outcome.has_ended_well):
        return ()
    names = quantities or (before.measurement.judged if before.measurement else ())
    return tuple(compare_measurements(before.measurement, after.measurement, names, tolerance))


def _by_quantity(
    before: Result, after: Result, comparisons: tuple[Comparison, ...], tolerance: Tolerance
) -> Change | None:
    """What was measured stands in place of their warnings."""
    worse, better = _moved(before, after, tolerance, {each.quantity for each in comparisons})
    if after.outcome.severity > before.outcome.severity and not after.is_told_by_steps:
        worse.append(after.message or str(after.outcome))
    shift = Shift.WORSE if worse else overall(comparisons)
    if shift is Shift.SAME and not better:
        return None
    details = (*amounts.sentences(comparisons), *worse, *better)
    change = _change(KIND_OF_SHIFT.get(shift, ChangeKind.FIXED), before, after, *details)
    return change.model_copy(update={"measured": comparisons})


def _by_output(before: Result, after: Result, tolerance: Tolerance) -> Change | None:
    """Where both ended well, what they printed stands in place of their warnings."""
    if not (before.outcome.has_ended_well and after.outcome.has_ended_well):
        return _between(before, after, tolerance)
    moved, _ = _moved(before, after, tolerance)
    doubts = [
        f"on {side.tensorflow}, {why}"
        for side in (before, after)
        if (why := printed.why_incomparable(side.outputs, tolerance))
    ]
    if not doubts and not any(before.outputs + after.outputs):
        doubts.append("it prints nothing to compare")
    if not doubts and (lines := printed.difference(before.outputs[0], after.outputs[0], tolerance)):
        moved.append(f"output: {lines}")
    kind = ChangeKind.REGRESSED if moved else ChangeKind.UNKNOWN
    return _change(kind, before, after, *moved, *doubts) if moved or doubts else None


def _change(
    kind: ChangeKind,
    before: Result | None,
    after: Result | None,
    *details: str | None,
    absence: Absence | None = None,
) -> Change:
    sides = [side and side.model_copy(update={"logs": ()}) for side in (before, after)]
    present = list(filter(None, sides))
    was_good = before is not None and before.outcome.has_ended_well
    is_unseen = kind is ChangeKind.UNKNOWN and was_good and absence is not Absence.REMOVED
    return Change(
        scenario=present[0].scenario,
        case=present[0].case,
        kind=kind,
        before=sides[0],
        after=sides[1],
        details=tuple(filter(None, details)),
        absence=absence,
        gap=is_unseen or any(side.outcome is Outcome.ERROR for side in present),
    )


def warnings_added(columns: Sequence[tuple[Cells, Cells]]) -> tuple[NewWarning, ...]:
    """New to the whole column, since one that is printed once may move from test to test."""
    found: dict[str, tuple[str, dict[str, None]]] = {}
    for old, new in (pair for pair in columns if all(pair)):
        known = {logs.gist_of(text) for _, text in _warnings_in(old)}
        for name, text in _warnings_in(new):
            if (gist := logs.gist_of(text)) not in known:
                found.setdefault(gist, (text, {}))[1][name] = None
    most_seen_first = sorted(found.values(), key=lambda each: -len(each[1]))
    return tuple(NewWarning(text=text, cells=tuple(cells)) for text, cells in most_seen_first)


def _warnings_in(cells: Cells) -> Iterator[tuple[str, str]]:
    results = (result for cases in cells.values() for result in cases.values())
    return ((result.name, text) for result in results for text in result.warnings)


def _environment_changes(
    before: Report, after: Report, columns: Sequence[tuple[Cells, Cells]]
) -> Iterator[EnvironmentChange]:
    names = {
        (result.environment, new[scenario][case].environment): None
        for old, new in columns
        for scenario, cases in old.items()
        for case, result in cases.items()
        if case in new.get(scenario, ())
    }
    for first, second in names:
        old, new = before.environments[first], after.environments[second]
        if packages := _package_changes(old, new):
            both = (old.distribution or "", new.distribution or "")
            differ = both if all(both) and both[0] != both[1] else None
            yield EnvironmentChange(
                before=first, after=second, packages=packages, distributions=differ
            )


def _package_changes(
    before: EnvironmentRecord, after: EnvironmentRecord
) -> tuple[PackageChange, ...]:
    if not (before.python and after.python):
        return ()
    old, new = ({"python": each.python, **each.packages} for each in (before, after))
    return tuple(
        PackageChange(name=name, before=old.get(name), after=new.get(name))
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    )
