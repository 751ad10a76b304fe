"""Find stored results by the names that a user types."""

from collections.abc import Sequence
from pathlib import Path

from packaging.version import Version

from harness.config.catalogue import is_script
from harness.config.matrix import Axes
from harness.config.releases import Exact, Minor, Onwards, Release, Wheel
from harness.errors import UsageError, nearest
from harness.results.records import Result
from harness.results.store import Store, Stored


def stored_scenario(store: Store, target: str) -> tuple[str, str | None, str | None]:
    """The scenario, the script's path if one was named, and the case if one was."""
    source = case = None
    if is_script(target) and not any(target.startswith(f"{name}/") for name in store.scenarios()):
        script = Path(target).expanduser()
        name = script.stem
        source = str(script.parent.resolve() / script.name)
    else:
        name, _, case = target.partition("/")
    known = store.scenarios()
    name = next(
        (other for other in known if other.lower() == name.lower() and name not in known), name
    )
    if name not in known:
        advice = nearest(name, known) if known else "Nothing has been run yet."
        raise UsageError(f"No result is stored for '{name}'. {advice}")
    return name, source, case or None


def narrow(
    found: Sequence[Stored], source: str | None, case: str | None, axes: Axes
) -> list[Stored]:
    cases = sorted({stored.result.case for stored in found})
    if case and case not in cases:
        raise UsageError(f"No result is stored for the case '{case}'. {nearest(case, cases)}")
    return [
        stored
        for stored in found
        if source in (None, stored.result.source)
        and case in (None, stored.result.case)
        and _is_on(stored.result, axes)
    ]


def _is_on(result: Result, axes: Axes) -> bool:
    version = Version(result.tensorflow)
    return (
        (not axes.tensorflow or any(_covers(release, version) for release in axes.tensorflow))
        and (not axes.platform or result.platform in axes.platform)
        and (not axes.device or result.device in axes.device)
    )


def _covers(release: Release, version: Version) -> bool:
    minor = Minor(version.major, version.minor)
    match release:
        case Exact() | Wheel():
            return version == release.version
        case Minor():
            return minor == release
        case Onwards():
            return minor >= release.first
        case _:
            raise UsageError(f"Stored results go by version. Name one in place of '{release}'.")
