"""Read from a scenario's expectations where its failure occurs and where a workaround holds."""

import functools
import itertools
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from packaging.version import Version

from harness import places
from harness.engine.config.catalogue import Scenario
from harness.engine.config.matrix import load_matrix
from harness.engine.config.releases import Exact
from harness.engine.config.scenario import Case, Conditions
from harness.outcomes import Outcome, Role


@dataclass(frozen=True)
class Claim:
    """That something is so or not so, on one release."""

    holds: bool
    unverified: bool = False


@functools.cache
def measured_releases() -> tuple[Version, ...]:
    """Those that the shipped expectations were measured on, oldest first."""
    entries = load_matrix(places.shipped("matrix.yaml")).entries("all-releases")
    releases = [release for entry in entries for release in entry["tensorflow"]]
    return tuple(sorted({release.version for release in releases if isinstance(release, Exact)}))


def measured_for(release: Version) -> Version | None:
    """The measured release of the same minor: the last that is not newer, or else the first."""
    same = [each for each in measured_releases() if each.release[:2] == release.release[:2]]
    return max((each for each in same if each <= release), default=same[0] if same else None)


def cases_in_role(scenario: Scenario, role: Role) -> dict[str, Case]:
    return {name: case for name, case in scenario.cases.items() if case.role is role}


def named_conditions(scenario: Scenario) -> list[Conditions]:
    """The usual one, and each that a reproduction's expectations name."""
    named = (
        Conditions(platform, device, distribution=expected.distribution)
        for case in cases_in_role(scenario, Role.REPRODUCTION).values()
        for expected in case.expect
        for platform in expected.platform or [Conditions.platform]
        for device in expected.device or [Conditions.device]
    )
    return list(dict.fromkeys([Conditions(), *named]))


def occurs(scenario: Scenario, conditions: Conditions, release: Version) -> Claim | None:
    """A reproduction that is skipped, or fails differently, says nothing either way."""
    cases = cases_in_role(scenario, Role.REPRODUCTION).values()
    expected = [each for case in cases for each in case.expectations(release, conditions)]
    showing = [each for each in expected if each.symptom]
    deciding = showing or [each for each in expected if each.outcome is Outcome.PASS]
    if not deciding:
        return None
    return Claim(bool(showing), all(each.unverified for each in deciding))


def works(case: Case, where: Iterable[Conditions], release: Version) -> Claim | None:
    """Whether a workaround passes in each of the conditions in which it is run."""
    expected = [each for conditions in where for each in case.expectations(release, conditions)]
    run = [each for each in expected if each.outcome.is_verdict]
    if not run:
        return None
    passes = all(each.outcome is Outcome.PASS for each in run)
    return Claim(passes, any(each.unverified for each in run))


def affected(scenario: Scenario) -> dict[Conditions, dict[Version, Claim]]:
    """Only the conditions and the releases in which the failure occurs."""
    found = {
        conditions: {
            release: claim
            for release in measured_releases()
            if (claim := occurs(scenario, conditions, release)) and claim.holds
        }
        for conditions in named_conditions(scenario)
    }
    return {conditions: claims for conditions, claims in found.items() if claims}


def spans(releases: Collection[Version], among: Iterable[Version] | None = None) -> list[str]:
    """Neighbouring minors as one range, written as `--tf` takes it."""
    found = []
    for is_in, group in itertools.groupby(among or measured_releases(), releases.__contains__):
        minors = [f"{release.major}.{release.minor}" for release in group]
        if is_in:
            found.append("..".join(dict.fromkeys((minors[0], minors[-1]))))
    return found
