"""Merge result files into one run, and check that shards add up to the run that was planned."""

import collections
import hashlib
from collections.abc import Iterable, Iterator, Sequence

from harness.engine.results import words
from harness.engine.results.records import ID_DIGITS, EnvironmentRecord, Report, Result, Run
from harness.errors import UsageError

_Cell = tuple[str, str]
"""A column's label, and SCENARIO/CASE."""


def merge(reports: Sequence[Report]) -> Report:
    """A cell that ran twice is kept once, at its worst. The same files always give the same id."""
    gaps = list(shard_gaps(reports))
    distinct = {(report.run.id, report.digest): report for report in reports}
    unique = sorted(distinct.values(), key=lambda report: report.run.started)
    if len(unique) == 1 and not gaps:
        return unique[0]
    cells: dict[object, tuple[Result, Report]] = {}
    for report in unique:
        for result in report.results:
            key = (result.name, result.column)
            if key not in cells or result.outcome.severity > cells[key][0].outcome.severity:
                cells[key] = result, report
    parts = sorted(map("".join, distinct))
    digest = hashlib.sha256(" ".join(parts + gaps).encode()).hexdigest()
    return Report(
        run=_merged_run([report.run for report in unique], digest, gaps),
        environments=_merged_environments(cells.values()),
        results=tuple(result for result, _ in cells.values()),
        locks={name: text for report in unique for name, text in report.locks.items()},
    )


def _merged_run(runs: Sequence[Run], digest: str, gaps: Sequence[str]) -> Run:
    first = runs[0]
    finishes = [run.finished for run in runs]
    return Run(
        id=f"{first.id[:15]}-m{digest[:ID_DIGITS]}",
        started=first.started,
        finished=max(filter(None, finishes)) if all(finishes) else None,
        harness=first.harness,
        host=first.host,
        scenarios={name: record for run in runs for name, record in run.scenarios.items()},
        declared=first.declared if all(run.declared == first.declared for run in runs) else {},
        notes=tuple(dict.fromkeys(line for run in runs for line in run.notes)),
        gaps=tuple(dict.fromkeys([*gaps, *(line for run in runs for line in run.gaps)])),
    )


def _merged_environments(kept: Iterable[tuple[Result, Report]]) -> dict[str, EnvironmentRecord]:
    environments: dict[str, EnvironmentRecord] = {}
    for result, report in kept:
        record = report.environments[result.environment]
        known = environments.setdefault(result.environment, record)
        if known.lock and record.lock and known.lock != record.lock:
            raise UsageError(
                f"{result.environment} was locked differently in two of the files, "
                "so they are not one run. Compare them with `tf-harness diff`."
            )
        environments[result.environment] = record if record.gpu or not known.lock else known
    return environments


def shard_gaps(reports: Sequence[Report]) -> Iterator[str]:
    """Why the shards among them are not, together, one whole run."""
    shards = [report for report in reports if report.run.shard]
    yield from _miscounted(sorted(str(report.run.shard) for report in shards))

    plans = [report.run.plan for report in shards if report.run.plan]
    planned = [
        {(column, name) for column, names in plan.cells.items() for name in names} for plan in plans
    ]
    in_any: set[_Cell] = set().union(*planned)
    if disputed := {cell for cell in in_any if not all(cell in each for each in planned)}:
        yield f"The shards are of different plans. Only some of them have {_described(disputed)}."
    code = {name: digest for plan in plans for name, digest in plan.code.items()}
    if changed := [name for plan in plans for name in plan.code if plan.code[name] != code[name]]:
        yield f"The shards ran different code or commands for {words.listed(sorted(changed))}."

    by_number: dict[str | None, set[_Cell]] = collections.defaultdict(set)
    for report in shards:
        by_number[report.run.shard] |= _cells_of(report)
    ran = collections.Counter(cell for cells in by_number.values() for cell in cells)
    if twice := {cell for cell, count in ran.items() if count > 1}:
        yield (
            f"More than one shard ran {_described(twice)}. "
            "Give every shard the same releases, in the same order."
        )
    if never := in_any.difference(*map(_cells_of, reports)):
        yield f"Never ran: {_described(never)}."


def _miscounted(given: Sequence[str]) -> Iterator[str]:
    totals = sorted({int(shard.partition("/")[2]) for shard in given})
    if len(totals) > 1:
        yield f"The shards were split in different ways: {words.listed(given, len(given))}."
    elif totals:
        every = (f"{number}/{totals[0]}" for number in range(1, totals[0] + 1))
        if missing := [shard for shard in every if shard not in given]:
            yield f"Missing shards: {', '.join(missing)}."
    if twice := [shard for shard, count in collections.Counter(given).items() if count > 1]:
        yield f"Shards that are given more than once: {', '.join(twice)}."


def _cells_of(report: Report) -> set[_Cell]:
    return {(each.column.label, each.name) for each in report.results if each.test is None}


def _described(cells: set[_Cell]) -> str:
    columns, names = (words.listed(sorted(part)) for part in zip(*cells, strict=True))
    return f"{words.count(len(cells), 'cell')} ({names} on {columns})"
