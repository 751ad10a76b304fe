"""Work out the expectations that measurements call for."""

from collections.abc import Mapping, Sequence

from packaging.version import Version

from harness.engine.config.affected_releases import Conditions
from harness.engine.config.platforms import Device, Platform
from harness.engine.config.scenario import Case, Expectation
from harness.outcomes import Outcome


def scope_of(where: Conditions) -> dict[str, object]:
    """Linux x86_64 on the CPU sets the rule, and anything else is an exception to it."""
    return {
        "platform": () if where.platform is Platform.LINUX_X86_64 else (where.platform,),
        "device": () if where.device is Device.CPU else (where.device,),
    }


def revised(
    case: Case, where: Conditions, measured: Mapping[Version, Expectation], known: Sequence[Version]
) -> Case:
    """The case, expecting what was measured. The other `known` releases keep what they expected."""

    def current(case: Case, version: Version) -> Expectation | None:
        return case.expectation(version, where.platform, where.device, wine=where.wine)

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
        scope = scope_of(where)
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
    def is_repeat(expectation: Expectation) -> bool:
        earlier = [
            other
            for other in expectations
            if other.precedence < expectation.precedence
            and other.model_copy(update={"since": expectation.since}).clashes_with(expectation)
        ]
        previous = max(earlier, key=lambda other: other.precedence, default=None)
        return bool(
            previous and previous.model_copy(update={"since": expectation.since}) == expectation
        )

    return tuple(expectation for expectation in expectations if not is_repeat(expectation))
