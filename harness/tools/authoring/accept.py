"""`accept`: turn a reviewed run's results into their scenarios' expectations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from harness.engine.config.affected_releases import Conditions, measured_releases
from harness.engine.config.catalogue import Scenario, scenario_file
from harness.engine.config.scenario import Expectation
from harness.engine.planning.selection import named_targets, scenarios_of
from harness.engine.results.files import find_report
from harness.engine.results.records import Result
from harness.engine.results.store import open_store
from harness.errors import UsageError
from harness.files import read_text, write_text
from harness.outcomes import Outcome
from harness.tools.authoring.editing import rewritten
from harness.tools.authoring.expectations import revised, scope_of


@dataclass(frozen=True)
class FileChange:
    file: Path
    before: str
    after: str

    def write(self) -> None:
        write_text(self.file, self.after)


def review(
    names: Sequence[str], catalogue: Path | None, run: str
) -> tuple[list[FileChange], list[tuple[Result, str]]]:
    """The changes that a run calls for, and the surprises that are not taken, with the reason."""
    scenarios = scenarios_of(named_targets(names, catalogue))
    with open_store() as store:
        report = find_report(store, run)
    results = [
        result
        for result in report.results
        if (scenario := scenarios.get(result.scenario))
        and result.source == scenario.source
        and result.case in scenario.cases
    ]
    if not results:
        raise UsageError(
            f"Run {report.run.id} has no result for these scenarios. Is --scenarios missing?"
        )
    untaken = [(each, why) for each in results if each.surprise and (why := why_not_accepted(each))]
    return list(revisions(results, list(scenarios.values()))), untaken


def why_not_accepted(result: Result) -> str | None:
    if result.flaky:
        return "it is flaky"
    if result.is_broken_install and not result.symptom:
        return "the install is broken"
    if result.axes.keys() - {"cuda"}:
        return "its environment is not the release's own"
    return None


def revisions(results: Sequence[Result], scenarios: Sequence[Scenario]) -> Iterator[FileChange]:
    known = measured_releases()
    for scenario in scenarios:
        changes = {}
        for name, case in scenario.cases.items():
            new = case
            for place, measured in _measurements(results, scenario.name, name).items():
                new = revised(new, place, measured, known)
            if new != case:
                changes[name] = new
        if changes and (file := scenario_file(scenario.folder)):
            yield FileChange(file, read_text(file), rewritten(file, changes))


def _measurements(
    results: Sequence[Result], scenario: str, case: str
) -> dict[Conditions, dict[Version, Expectation]]:
    """The places that set the rule come before those that are exceptions to it."""
    found: dict[Conditions, dict[Version, Expectation]] = {}
    for result in results:
        is_ours = (result.scenario, result.case) == (scenario, case)
        if is_ours and result.outcome.is_verdict and not why_not_accepted(result):
            place = Conditions(result.platform, result.device, "wine" in (result.emulation or ""))
            level = result.level if result.outcome is Outcome.WARN else None
            measured = Expectation.model_construct(
                outcome=result.outcome, symptom=result.symptom, level=level
            )
            found.setdefault(place, {})[Version(Version(result.tensorflow).base_version)] = measured
    return dict(sorted(found.items(), key=lambda item: sum(map(bool, scope_of(item[0]).values()))))
