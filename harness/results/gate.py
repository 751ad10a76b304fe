"""Hold a run against a baseline, so that only what is new fails it."""

import functools
from collections.abc import Callable
from pathlib import Path

from harness.errors import Exit, UsageError
from harness.results.diff import ChangeKind, Diff, diff
from harness.results.files import find_report
from harness.results.metrics import Tolerance, read_tolerance
from harness.results.pairing import paired_columns
from harness.results.records import Report
from harness.results.store import open_store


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


def gate_for(
    baseline: str | Path | None, tolerance: str | None, *, by_output: bool = False
) -> Callable[[Report], Report]:
    """The baseline is read at once: before anything runs, and while `last` is the run before."""
    if not baseline:
        if tolerance:
            raise UsageError("--tolerance is for a comparison. Add --baseline.")
        return lambda report: report
    if str(baseline).endswith(".json") and not Path(baseline).exists():
        raise UsageError(f"--baseline: there is no {baseline}. --write-baseline makes one.")
    margins = read_tolerance(tolerance)
    with open_store() as store:
        known = find_report(store, str(baseline), or_baseline=True)
    return lambda report: _hold(report, known, str(baseline), margins, by_output)


def _hold(
    report: Report, baseline: Report, name: str, tolerance: Tolerance, by_output: bool
) -> GatedReport:
    """A shard answers for its own columns. `import` holds the whole against the baseline."""
    if report.run.shard:
        pairs = paired_columns(baseline.results, report.results)
        own = [
            each for old, new in pairs if new for cases in old.values() for each in cases.values()
        ]
        baseline = baseline.model_copy(update={"results": tuple(own)})
    found = diff(baseline, report, (name, report.run.id), tolerance, by_output=by_output)
    return GatedReport(**dict(report), baseline=found)
