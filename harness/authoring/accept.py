"""Turn the results of a run that someone has reviewed into their scenarios' expectations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from harness.authoring.expectations import revised, rewritten, scope_of
from harness.config.catalogue import Scenario, scenario_file
from harness.config.reach import Conditions, measured_releases
from harness.config.scenario import Expectation
from harness.files import read_text
from harness.outcomes import Outcome
from harness.results.records import Result


@dataclass(frozen=True)
class FileChange:
    file: Path
    before: str
    after: str


def why_not_accepted(result: Result) -> str | None:
    if result.flaky:
        return "it is flaky"
    if result.is_broken_install and not result.symptom:
        return "the install is broken"
    if result.variant and not (result.cuda and "-" not in result.variant.removeprefix("cuda-")):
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
                changes[name] = case, new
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
