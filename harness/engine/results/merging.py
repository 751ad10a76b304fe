"""Merge result files, such as those of a run's shards, into one run."""

import hashlib
from collections.abc import Sequence

from harness.engine.results.records import (
    ID_DIGITS,
    ColumnRecord,
    EnvironmentRecord,
    Report,
    Result,
)
from harness.errors import UsageError


def merge(reports: Sequence[Report]) -> Report:
    """A cell that ran twice is kept once, at its worst. The same files always give the same id."""
    unique = sorted(
        {(report.run.id, report.digest): report for report in reports}.values(),
        key=lambda report: report.run.started,
    )
    if len(unique) == 1:
        return unique[0]
    cells: dict[tuple[str, ColumnRecord], tuple[Result, Report]] = {}
    for report in unique:
        for result in report.results:
            key = (result.name, result.column)
            if key not in cells or result.outcome.severity > cells[key][0].outcome.severity:
                cells[key] = result, report
    environments: dict[str, EnvironmentRecord] = {}
    for result, report in cells.values():
        record = report.environments[result.environment]
        known = environments.setdefault(result.environment, record)
        if known.lock and record.lock and known.lock != record.lock:
            raise UsageError(
                f"{result.environment} was locked differently in two of the files, "
                "so they are not one run. Compare them with `tf-harness diff`."
            )
        environments[result.environment] = record if record.gpu or not known.lock else known
    first = unique[0].run
    parts = sorted(report.run.id + report.digest for report in unique)
    digest = hashlib.sha256(" ".join(parts).encode()).hexdigest()
    finishes = [report.run.finished for report in unique]
    finished = max(filter(None, finishes)) if all(finishes) and not missing_shards(unique) else None
    scenarios = {name: record for report in unique for name, record in report.run.scenarios.items()}
    run = first.model_copy(
        update={
            "scenarios": scenarios,
            "id": f"{first.id[:15]}-m{digest[:ID_DIGITS]}",
            "shard": None,
            "cells": None,
            "declared": first.declared
            if all(report.run.declared == first.declared for report in unique)
            else {},
            "finished": finished,
            "notes": tuple(dict.fromkeys(line for each in unique for line in each.run.notes)),
            "gaps": tuple(dict.fromkeys(line for each in unique for line in each.run.gaps)),
        }
    )
    results = tuple(result for result, _ in cells.values())
    locks = {digest: text for report in unique for digest, text in report.locks.items()}
    return Report(run=run, environments=environments, results=results, locks=locks)


def missing_shards(reports: Sequence[Report]) -> list[str]:
    present = {report.run.shard for report in reports if report.run.shard}
    totals = sorted({int(shard.partition("/")[2]) for shard in present})
    every = [f"{number}/{total}" for total in totals for number in range(1, total + 1)]
    return [shard for shard in every if shard not in present]
