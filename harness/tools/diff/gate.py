"""Hold a run against a baseline, so that only what is new fails it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness.engine.config.options import Request
from harness.engine.results.files import find_report
from harness.engine.results.records import Report, by_release
from harness.engine.results.store import open_store
from harness.engine.running.observer import Observer
from harness.errors import UsageError
from harness.lab.comparator import Comparator, Contrast
from harness.lab.pairing import paired_columns
from harness.tools.diff.answer import GatedReport
from harness.tools.diff.compare import contrasts, diff, recording_like

if TYPE_CHECKING:
    from harness.engine.planning.plan import Plan


@dataclass(frozen=True)
class Gate:
    """Without a baseline, each release that recorded its output is held against the last."""

    by: Comparator
    baseline: Report | None = None
    name: str = ""

    def run(self, request: Request, plan: "Plan | None", observer: Observer | None) -> Report:
        from harness.lab.lab import open_lab  # Loads the engine, which stored runs do not need.

        with open_lab(recording_like(request, self.baseline), observer) as lab:
            cells = plan.cells if plan else lab.session.planner.cells()
            (run,) = lab.run([cells], lab.session.options, self.baseline)
            lab.settle([run], lambda: self._contrasts(run.report))
        return self(run.report)

    def __call__(self, report: Report) -> Report:
        if self.baseline is None:
            return _with_steps(report, self._contrasts(report))
        names = (self.name, report.run.id)
        found = diff(_share_of(self.baseline, report), report, names, self.by)
        return GatedReport(**dict(report), baseline=found)

    def _contrasts(self, report: Report) -> list[Contrast]:
        if self.baseline is None:
            # A release that fails is stepped over, and its neighbours are compared.
            sound = (row for row in report.results if row.outputs and row.outcome.has_ended_well)
            steps = (step for row in by_release(sound) for step in itertools.pairwise(row))
            return [self.by.results(*step) for step in steps]
        return contrasts(_share_of(self.baseline, report), report, self.by)


def gate_for(request: Request) -> Gate:
    """The baseline is read at once: before anything runs, and while `last` is the run before."""
    baseline, by = request.baseline, Comparator.of(request)
    if not baseline:
        if request.tolerance and not (by.quantities or request.compare_output):
            raise UsageError("--tolerance is for a comparison. Add --baseline.")
        return Gate(by)
    if str(baseline).endswith(".json") and not Path(baseline).exists():
        raise UsageError(f"--baseline: there is no {baseline}. --write-baseline makes one.")
    with open_store() as store:
        return Gate(by, find_report(store, str(baseline), or_baseline=True), str(baseline))


def _share_of(baseline: Report, report: Report) -> Report:
    """A shard answers for its own columns. `import` holds the whole against the baseline."""
    if not report.run.shard:
        return baseline
    columns = [old for old, new in paired_columns(baseline.results, report.results) if new]
    own = [each for old in columns for cases in old.values() for each in cases.values()]
    return baseline.model_copy(update={"results": tuple(own)})


def _with_steps(report: Report, steps: Sequence[Contrast]) -> Report:
    """A number or a line that changed is a surprise, and one that could not be told a gap."""
    surprises, gaps = {}, []
    for step in steps:
        old, new = step.sides
        said = "; ".join(step.details)
        if step.numbers.moved:
            message = f"since {old.tensorflow}, {said}"
            surprises[id(new)] = new.model_copy(update={"surprise": True, "message": message})
        elif step.is_gap:
            gaps.append(f"{new.name} on {new.tensorflow} could not be compared: {said}.")
    run = report.run.model_copy(update={"gaps": tuple(dict.fromkeys([*report.run.gaps, *gaps]))})
    results = tuple(surprises.get(id(each), each) for each in report.results)
    return report.model_copy(update={"run": run, "results": results})
