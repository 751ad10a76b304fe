"""Compare two sets of results."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from enum import StrEnum

from harness.errors import Exit
from harness.outcomes import Outcome
from harness.results.metrics import Tolerance, drifts
from harness.results.records import (
    FORMAT,
    ColumnRecord,
    EnvironmentRecord,
    Record,
    Report,
    Result,
    Verdict,
)


class ChangeKind(StrEnum):
    REGRESSED = "regressed"
    FIXED = "fixed"
    CHANGED = "changed"
    UNKNOWN = "unknown"


class Change(Record):
    scenario: str
    case: str
    kind: ChangeKind
    before: Result | None
    after: Result | None
    details: tuple[str, ...] = ()


class PackageChange(Record):
    name: str
    before: str | None
    after: str | None


class EnvironmentChange(Record):
    before: str
    after: str
    packages: tuple[PackageChange, ...]


class Diff(Record):
    format: int = FORMAT
    before: str
    after: str
    changes: tuple[Change, ...]
    unchanged: int
    environments: tuple[EnvironmentChange, ...]

    @property
    def exit_code(self) -> Exit:
        if any(change.kind is ChangeKind.REGRESSED for change in self.changes):
            return Exit.SURPRISE
        sides = [side for change in self.changes for side in (change.before, change.after) if side]
        compared = self.unchanged or any(
            change.kind is not ChangeKind.UNKNOWN for change in self.changes
        )
        has_error = any(side.outcome is Outcome.ERROR for side in sides)
        return Exit.OK if compared and not has_error else Exit.NO_ANSWER


def compare(before: Verdict | None, after: Verdict | None) -> ChangeKind | None:
    """None means no change."""
    if not (before and after and before.outcome.is_verdict and after.outcome.is_verdict):
        return ChangeKind.UNKNOWN
    if after.outcome.severity > before.outcome.severity:
        return ChangeKind.REGRESSED
    if after.outcome.severity < before.outcome.severity:
        return ChangeKind.FIXED
    return None if before.signature == after.signature else ChangeKind.CHANGED


def diff(
    before: Report,
    after: Report,
    names: tuple[str, str] | None = None,
    tolerance: Tolerance | None = None,
) -> Diff:
    changes = []
    unchanged = 0
    environments: dict[tuple[str, str], None] = {}
    for old, new in _pairs(before.results, after.results):
        if old and new:
            environments[old.environment, new.environment] = None
        details: tuple[str, ...] = ()
        if old and new and {old.outcome, new.outcome} <= {Outcome.PASS, Outcome.WARN}:
            details = tuple(drifts(old.metrics, new.metrics, tolerance or Tolerance()))
        if kind := ChangeKind.REGRESSED if details else compare(old, new):
            sides = [side.model_copy(update={"logs": ()}) if side else None for side in (old, new)]
            known = next(filter(None, sides))
            changes.append(
                Change(
                    scenario=known.scenario,
                    case=known.case,
                    kind=kind,
                    before=sides[0],
                    after=sides[1],
                    details=details,
                )
            )
        else:
            unchanged += 1
    differing = [
        EnvironmentChange(before=old, after=new, packages=packages)
        for old, new in environments
        if (packages := _package_changes(before.environments[old], after.environments[new]))
    ]
    first, second = names or (before.run.id, after.run.id)
    return Diff(
        before=first,
        after=second,
        changes=tuple(changes),
        unchanged=unchanged,
        environments=tuple(differing),
    )


def _pairs(
    before: Sequence[Result], after: Sequence[Result]
) -> Iterator[tuple[Result | None, Result | None]]:
    old, new = _columns(before), _columns(after)
    partners = _partners(old, new)
    for column, results in old.items():
        others = new[partners[column]] if column in partners else {}
        for name in results | others:
            yield results.get(name), others.get(name)
    for column in new:
        if column not in partners.values():
            yield from ((None, result) for result in new[column].values())


def _columns(results: Sequence[Result]) -> dict[ColumnRecord, dict[str, Result]]:
    columns: dict[ColumnRecord, dict[str, Result]] = {}
    for result in results:
        columns.setdefault(result.column, {})[result.name] = result
    return columns


def _partners(
    old: Mapping[ColumnRecord, Mapping[str, Result]],
    new: Mapping[ColumnRecord, Mapping[str, Result]],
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
                sample = next(iter(columns[column].values()))
                kin = (column.platform, column.device, likeness(sample))
                groups.setdefault(kin, ([], []))[side].append(column)
        partners |= {
            left[0]: right[0] for left, right in groups.values() if len(left) == len(right) == 1
        }
    return partners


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
