"""Hold a run against a baseline, so that only what is new fails it."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from harness.engine.results.files import find_report
from harness.engine.results.metrics import Tolerance, read_tolerance
from harness.engine.results.records import Report
from harness.engine.results.store import open_store
from harness.errors import Exit, UsageError
from harness.lab.diff import ChangeKind, Diff, Judging, diff
from harness.lab.pairing import paired_columns


class GatedReport(Report):
    baseline: Diff

    def exit_code(self, *, no_skips: bool = False) -> Exit:
        return self.baseline.exit_code or (
            Exit.OK if self.is_answered(no_skips=no_skips) else Exit.NO_ANSWER
        )

    @functools.cached_property
    def as_shown(self) -> "GatedReport":
        """For people and for JUnit, the surprises are the regressions."""
        regressed = {
            (change.after.name, change.after.column): "; ".join(change.details)
            for change in self.baseline.changes
            if change.kind is ChangeKind.REGRESSED and change.after
        }
        results = [
            result.model_copy(
                update={
                    "surprise": (cell := (result.name, result.column)) in regressed,
                    "message": regressed.get(cell) or result.message,
                }
            )
            for result in self.results
        ]
        return self.model_copy(update={"results": tuple(results)})


@dataclass(frozen=True)
class Gate:
    """Without a baseline it lets a report through as it is."""

    baseline: Report | None = None
    name: str = ""
    tolerance: Tolerance | None = None
    by: Judging = field(default_factory=Judging)

    def __call__(self, report: Report) -> Report:
        """A shard answers for its own columns. `import` holds the whole against the baseline."""
        if (baseline := self.baseline) is None:
            return report
        if report.run.shard:
            pairs = paired_columns(baseline.results, report.results)
            columns = [old for old, new in pairs if new]
            own = [each for old in columns for cases in old.values() for each in cases.values()]
            baseline = baseline.model_copy(update={"results": tuple(own)})
        found = diff(baseline, report, (self.name, report.run.id), self.tolerance, **self.by)
        return GatedReport(**dict(report), baseline=found)


def gate_for(
    baseline: str | Path | None,
    tolerance: str | None,
    **by: Unpack[Judging],
) -> Gate:
    """The baseline is read at once: before anything runs, and while `last` is the run before."""
    if not baseline:
        if tolerance and not by.get("quantities"):
            raise UsageError("--tolerance is for a comparison. Add --baseline.")
        return Gate()
    if str(baseline).endswith(".json") and not Path(baseline).exists():
        raise UsageError(f"--baseline: there is no {baseline}. --write-baseline makes one.")
    margins = read_tolerance(tolerance)
    with open_store() as store:
        known = find_report(store, str(baseline), or_baseline=True)
    return Gate(known, str(baseline), margins, by)
