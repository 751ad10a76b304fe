"""Find which columns, and which projects, of two runs are to be compared."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from harness.engine.results.records import SCRIPT, ColumnRecord, Report, Result

Cells = dict[str, dict[str, Result]]
"""By scenario, then case."""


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
