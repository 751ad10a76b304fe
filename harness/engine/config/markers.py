"""Environment markers, for a platform and a Python that need not be this machine's."""

import re
from collections.abc import Iterable

from packaging.markers import InvalidMarker, Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.engine.config.platforms import Platform
from harness.errors import UsageError

NEVER = 'sys_platform == "never"'
ALWAYS = 'sys_platform != "never"'
_PAIRS = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "and": "or"}
_OPPOSITES = _PAIRS | {second: first for first, second in _PAIRS.items()}

_SYSTEMS = {
    "linux": {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"},
    "macos": {"sys_platform": "darwin", "platform_system": "Darwin", "os_name": "posix"},
    "windows": {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt"},
}


def read_requirement(text: str) -> Requirement:
    """With its usual name, and without the `===` in a marker that pip takes and uv does not."""
    requirement = Requirement(text)
    requirement.name = canonicalize_name(requirement.name)
    if requirement.marker:
        requirement.marker = Marker(str(requirement.marker).replace(" === ", " == "))
    return requirement


def applies(requirement: Requirement, platform: Platform, python: str) -> bool:
    there = _SYSTEMS[platform.system] | {
        "platform_machine": "AMD64" if platform.system == "windows" else platform.machine,
        "python_version": ".".join(python.split(".")[:2]),
        "python_full_version": python,
    }
    return requirement.marker is None or requirement.marker.evaluate(there)


def checked_marker(text: str, where: str) -> str:
    try:
        return str(Marker(text)).replace(" === ", " == ") if text else ""
    except InvalidMarker:
        raise UsageError(f"{where}: '{text}' is not an environment marker.") from None


def all_of(markers: Iterable[str]) -> str:
    return " and ".join(f"({each})" for each in markers if each)


def none_of(markers: Iterable[str]) -> str:
    """Markers have no `not`, so each comparison is turned round."""
    return all_of(map(_opposite, markers))


def _opposite(marker: str) -> str:
    def turned(token: re.Match[str]) -> str:
        if token["value"]:  # A compatible release: at least this one, and of its series.
            name, value = token["name"], token["value"]
            return f'({name} < "{value}" or {name} != "{value.rpartition(".")[0]}.*")'
        if token[0] in ("(", ")"):
            return token[0] * 2
        # `and` binds tighter, so what was joined by it stays together.
        return ") and (" if token[0] == "or" else _OPPOSITES.get(token[0], token[0])

    tokens = r'(?P<name>\w+) ~= "(?P<value>[^"]*)"|"[^"]*"|[<>=!]=?|not in|\w+|[()]'
    return f"({re.sub(tokens, turned, str(Marker(marker)))})"


def split_extra(text: str) -> tuple[str, str | None]:
    """A line of a package's metadata without its `extra == "…"`, and that extra's name."""
    requirement = Requirement(text)
    found = re.search(r'(?: and )?extra == "([^"]*)"(?: and )?', marker := str(requirement.marker))
    if not found:
        return text, None
    before, after = marker[: found.start()], marker[found.end() :]
    rest = " and ".join(filter(None, (before, after)))
    requirement.marker = Marker(rest) if rest else None
    return str(requirement), found[1]
