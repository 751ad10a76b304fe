"""`accept`: turn a reviewed run's results into their scenarios' expectations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from harness.engine.config.affected_releases import measured_releases
from harness.engine.config.catalogue import Scenario, scenario_file
from harness.engine.config.platforms import Device, Platform
from harness.engine.config.scenario import Case, Conditions, Expectation
from harness.engine.planning.selection import named_targets, scenarios_of
from harness.engine.results.files import find_report
from harness.engine.results.records import Result
from harness.engine.results.store import open_store
from harness.errors import UsageError
from harness.files import read_text, write_text
from harness.outcomes import Outcome
from harness.tools.authoring.scenario_text import rewritten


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
                new = _revised(new, place, measured, known)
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
    return dict(sorted(found.items(), key=lambda item: sum(map(bool, _scope_of(item[0]).values()))))


def _scope_of(where: Conditions) -> dict[str, object]:
    """Linux x86_64 on the CPU sets the rule, and anything else is an exception to it."""
    return {
        "platform": () if where.platform is Platform.LINUX_X86_64 else (where.platform,),
        "device": () if where.device is Device.CPU else (where.device,),
    }


def _revised(
    case: Case, where: Conditions, measured: Mapping[Version, Expectation], known: Sequence[Version]
) -> Case:
    """The case, expecting what was measured. The other `known` releases keep what they expected."""

    def current(case: Case, version: Version) -> Expectation | None:
        return case.expectation(version, where)

    before = case.expect
    # A later patch of a measured release follows it, unless it has a rule of its own.
    apart = [each for each in known if not any(_is_patch_of(one, each) for one in measured)]
    wanted = {version: current(case, version) for version in apart} | dict(measured)
    for version, expectation in sorted(wanted.items()):
        now = current(case, version)
        if expectation is None or (now and _holds(now, expectation)):
            continue
        is_first_of_minor = not any(_is_patch_of(other, version) for other in wanted)
        since = f"{version.major}.{version.minor}" if is_first_of_minor else version.base_version
        scope = _scope_of(where)
        if now and now.precedence[1:4] > (False, bool(scope["platform"]), bool(scope["device"])):
            scope = {"platform": now.platform, "device": now.device, "emulation": now.emulation}
        if now and now.path_limit and expectation.outcome is Outcome.FAIL:
            scope["path_limit"] = True
        new = expectation.model_copy(update={"since": since, "emulation": None, **scope})
        case = case.model_copy(update={"expect": _with(case.expect, new)})
    if case.expect == before:
        return case
    return case.model_copy(update={"expect": _without_repeats(case.expect)})


def _is_patch_of(earlier: Version, version: Version) -> bool:
    return earlier < version and earlier.release[:2] == version.release[:2]


def _holds(expected: Expectation, measured: Expectation) -> bool:
    return (
        (expected.outcome, expected.symptom) == (measured.outcome, measured.symptom)
        and expected.level in (None, measured.level)
        and expected.unverified == measured.unverified
        and expected.not_measured == measured.not_measured
    )


def _with(expectations: Sequence[Expectation], new: Expectation) -> tuple[Expectation, ...]:
    kept = [old for old in expectations if not old.clashes_with(new)]
    later = (position for position, old in enumerate(kept) if old.precedence > new.precedence)
    kept.insert(next(later, len(kept)), new)
    return tuple(kept)


def _without_repeats(expectations: Sequence[Expectation]) -> tuple[Expectation, ...]:
    """A rule goes if the last one before it in the same scope says the same."""
    kept = []
    for rule in expectations:
        earlier = (each for each in expectations if each.precedence < rule.precedence)
        ordered = sorted(earlier, key=lambda each: each.precedence, reverse=True)
        moved = (each.model_copy(update={"since": rule.since}) for each in ordered)
        if next(filter(rule.clashes_with, moved), None) != rule:
            kept.append(rule)
    return tuple(kept)
