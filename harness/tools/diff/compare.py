"""Compare two runs cell by cell, for `diff` and for the gate. A release is run first."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness import interrupts, logs
from harness.engine.config.catalogue import folded, is_script
from harness.engine.config.measuring import BUILT_IN
from harness.engine.config.options import Request, listed
from harness.engine.results.files import find_report, is_release
from harness.engine.results.records import Report, Result, by_release
from harness.engine.results.store import open_store
from harness.engine.running.observer import Observer
from harness.errors import UsageError, nearest
from harness.lab.comparator import ChangeKind, Comparator, Compared, Contrast
from harness.lab.pairing import Cells, Rows, named_like, paired_columns
from harness.tools.diff.answer import (
    Change,
    Diff,
    EnvironmentChange,
    GatedReport,
    MeasuredCell,
    NewWarning,
    PackageChange,
)

if TYPE_CHECKING:
    from harness.engine.planning.plan import Plan

Side = Report | str | Path
"""A run, the name of a stored one, a result or baseline file, or a release."""


def diff_sides(before: Side, after: Side, request: Request, observer: Observer | None) -> Diff:
    by, sides = Comparator.of(request), (before, after)
    first, second = (side.run.id if isinstance(side, Report) else str(side) for side in sides)
    stored = {at: _stored(side, request) for at, side in enumerate(sides) if not _is_to_run(side)}
    if len(stored) == len(sides):
        return diff(stored[0], stored[1], (first, second), by)

    from harness.lab.lab import open_lab  # Loads the engine, which stored runs do not need.

    request = recording_like(request, next(iter(stored.values()), None))
    with open_lab(dataclasses.replace(request, reuse=True), observer) as lab:
        places, options = [at for at in (0, 1) if at not in stored], lab.session.options
        columns = [lab.columns(str(sides[at]), "diff") for at in places]
        cells = list(map(lab.session.planner.cells_in, columns))
        if options.measuring.quantities or set(columns[0]).isdisjoint(columns[-1]):
            ran = lab.run(cells, options)
        else:  # The second reuses the first's results in the column that they share.
            ran = [run for side in cells for run in lab.run([side], options)]
        runs = dict(zip(places, ran, strict=True))

        def report(at: int) -> Report:
            return runs[at].report if at in runs else stored[at]

        lab.settle(runs.values(), lambda: contrasts(report(0), report(1), by))
        interrupts.check()
        return diff(report(0), report(1), (first, second), by)


def recording_like(request: Request, other: Report | None) -> Request:
    """With the flags that make it record what the other side did, unless it has its own."""
    if other is None or request.compare_output or request.measure or request.metric:
        return request
    if any(result.outputs for result in other.results):
        return dataclasses.replace(request, compare_output=True)
    samples = next((each.measurement for each in other.results if each.measurement), None)
    if samples is None or request.scheduler:
        return request
    built_in = [name for name in samples.judged if name in BUILT_IN]
    return dataclasses.replace(request, measure=built_in, metric=samples.metrics)


def contrasts(before: Report, after: Report, by: Comparator) -> list[Contrast]:
    """One for each cell of either run."""
    return [
        contrast
        for old, new in paired_columns(named_like(before, after), after.results)
        for scenario in old | new
        for contrast in by.rows(
            Rows(old.get(scenario, {})), Rows(new.get(scenario, {}), after.run.declared)
        )
    ]


def diff(
    before: Report,
    after: Report,
    names: tuple[str, str] | None = None,
    by: Comparator | None = None,
) -> Diff:
    """Of two runs as they stand."""
    found = contrasts(before, after, by or Comparator())
    pairs = [(each.before, each.after) for each in found if each.before and each.after]
    first, second = names or (before.run.id, after.run.id)
    seen = (f"{each.sides[-1].name}: {note}" for each in found for note in each.numbers.notes)
    return Diff(
        before=first,
        after=second,
        changes=tuple(_change(each, each.kind) for each in found if each.kind),
        unchanged=sum(each.kind is None for each in found),
        compared=Compared.of(found),
        environments=tuple(_environment_changes(before, after, pairs)),
        warnings=warnings_added(list(paired_columns(before.results, after.results))),
        measured=tuple(_measured(each) for each in found if each.measured),
        incomplete=tuple(dict.fromkeys([*before.lacking, *after.incomplete])),
        notes=tuple(dict.fromkeys([*before.run.notes, *after.run.notes, *seen])),
    )


def _is_to_run(side: Side) -> bool:
    return not isinstance(side, Report) and is_release(str(side))


def _stored(side: Side, request: Request) -> Report:
    if not isinstance(side, Report):
        with open_store() as store:
            side = find_report(store, str(side), or_baseline=True)
    return _cut_to(side, [] if request.project else listed(request.targets))


def _cut_to(report: Report, targets: Sequence[str]) -> Report:
    """The report with only the targets' results. No target means all."""
    if not targets:
        return report
    present = {folded(name) for result in report.results for name in (result.scenario, result.name)}
    wanted = {folded(Path(target).stem if is_script(target) else target) for target in targets}
    if absent := sorted(wanted - present):
        raise UsageError(
            f"Run {report.run.id} has no '{absent[0]}'. {nearest(absent[0], sorted(present))}"
        )
    kept = [
        result
        for result in report.results
        if wanted & {folded(result.scenario), folded(result.name)}
    ]
    return report.model_copy(update={"results": tuple(kept)})


def _change(contrast: Contrast, kind: ChangeKind) -> Change:
    before, after = (
        side and side.model_copy(update={"logs": (), "recorded": None})
        for side in (contrast.before, contrast.after)
    )
    return Change(
        scenario=contrast.sides[0].scenario,
        case=contrast.sides[-1].case,
        kind=kind,
        before=before,
        after=after,
        details=contrast.details,
        absence=contrast.absence,
        regression=contrast.is_regression,
        gap=contrast.is_gap,
        measured=contrast.measured,
    )


def _measured(contrast: Contrast) -> MeasuredCell:
    old, new = contrast.sides
    return MeasuredCell(
        scenario=new.scenario,
        case=new.case,
        before=old.environment,
        after=new.environment,
        comparisons=contrast.measured,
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
    before: Report, after: Report, pairs: Sequence[tuple[Result, Result]]
) -> Iterator[EnvironmentChange]:
    for first, second in dict.fromkeys((old.environment, new.environment) for old, new in pairs):
        old, new = before.environments[first], after.environments[second]
        was, now = ({"python": each.python, **each.packages} for each in (old, new))
        packages = tuple(
            PackageChange(name=name, before=was.get(name), after=now.get(name))
            for name in sorted(was.keys() | now.keys())
            if was.get(name) != now.get(name)
        )
        if packages and old.python and new.python:
            both = (old.distribution or "", new.distribution or "")
            differ = both if all(both) and both[0] != both[1] else None
            yield EnvironmentChange(
                before=first, after=second, packages=packages, distributions=differ
            )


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
