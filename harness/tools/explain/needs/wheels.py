"""What the published wheels say of themselves, and which of them go with a release.

maintenance/measure_needs.py records the table.
"""

import functools
import json
import lzma
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.markers import applies, read_requirement, split_extra
from harness.engine.config.platforms import Platform
from harness.tools.explain.finding import Finding
from harness.tools.explain.names import index
from harness.tools.explain.names.index import minor_of, runs

FILE = Path(__file__).with_name("needs.json.xz")
_PYTHONS = ("2.7", "", *(f"3.{minor}" for minor in range(40)))


@dataclass(frozen=True)
class Offer:
    """One version of a distribution."""

    name: str
    version: Version
    published: str
    wheels: Mapping[str, Sequence[str]]
    """The Pythons of each platform. None are listed for a wheel that suits any."""
    requires: Sequence[str]
    cuda: str | None = None
    cudnn: str | None = None

    @property
    def pythons(self) -> list[str]:
        return sorted({each for listed in self.wheels.values() for each in listed}, key=Version)

    def dependencies(
        self, platform: Platform | None = None, python: str | None = None
    ) -> dict[str, Requirement]:
        """Without its extras. A Python that is not known is taken to be its oldest Python 3."""
        python = python or next((each for each in self.pythons if each >= "3"), "3.9")
        plain = [read_requirement(line) for line in self.requires if "extra ==" not in line]
        there = platform or Platform.LINUX_X86_64
        return {each.name: each for each in plain if applies(each, there, python)}

    @property
    def tensorflow(self) -> SpecifierSet | None:
        """For a companion, the releases that it asks for, if only in an extra."""
        asked = (read_requirement(split_extra(line)[0]) for line in self.requires)
        return next((each.specifier for each in asked if each.name == "tensorflow"), None)


@functools.cache
def _table() -> dict[str, dict[str, dict[str, object]]]:
    return dict(json.loads(lzma.decompress(FILE.read_bytes())))


@functools.cache
def offers(name: str) -> list[Offer]:
    """Oldest first, and none for a distribution that was not recorded."""
    rows = _table().get(name, {})
    return [Offer(name, Version(version), **row) for version, row in rows.items()]  # type: ignore[arg-type]


def offer_for(release: Version) -> Offer | None:
    """A minor means its newest patch. So does a patch that is not on record."""
    same = [each for each in offers("tensorflow") if minor_of(each.version) == minor_of(release)]
    exact = [each for each in same if each.version.release == release.release]
    return (exact or same)[-1] if same else None


def version_in(text: str | None) -> Version | None:
    try:
        return Version(text or "")
    except InvalidVersion:
        return None


def version_for(package: str, release: Version | None) -> str | None:
    """The requirement for a dependency or a companion that goes with the release."""
    own = offer_for(release) if release else None
    if own is None or package == "tensorflow":
        return None
    if needed := own.dependencies().get(package):
        return f"{package}{needed.specifier}"
    if package == "keras":  # Before 2.6 it was only a neighbour.
        place = index.bit(release).bit_length() - 1
        return f"keras=={index.measured()[place]['keras']}" if place >= 0 else None
    found = companion_for(package, own)
    return f"{package}=={found.version}" if found else None


def companion_for(package: str, own: Offer) -> Offer | None:
    """One that bounds its releases is believed. Of others, the last before the next minor."""
    minor = own.version.release[:2]
    later = [each.published for each in offers("tensorflow") if each.version.release[:2] > minor]
    fitting = [
        each
        for each in offers(package)
        if (each.tensorflow is None or own.version in each.tensorflow)
        and (is_bounded(each) or each.published < min(later, default="9"))
    ]
    bounded = [each for each in fitting if is_bounded(each)]
    had_bounds = any(is_bounded(each) for each in offers(package) if each.published < own.published)
    return bounded[-1] if bounded else fitting[-1] if fitting and not had_bounds else None


def is_bounded(companion: Offer) -> bool:
    return any(each.operator[0] in "<=~" for each in companion.tensorflow or ())


def pip_command(requirements: Iterable[str], python: str = "python") -> str:
    """In double quotes, which every shell takes, since a range has < and > in it."""
    program = f'"{python}"' if "\\" in python else shlex.quote(python)
    return " ".join([program, "-m pip install", *(f'"{each}"' for each in requirements)])


def command_for(package: str, release: Version | None) -> str | None:
    """The one that installs the version which goes with the release."""
    fitting = version_for(package, release)
    return pip_command([fitting]) if fitting else None


def minor_ranges(chosen: Iterable[Offer], among: Sequence[Offer]) -> str:
    minors = {minor_of(each.version) for each in chosen}
    return runs(minors, dict.fromkeys(minor_of(each.version) for each in among))


def wheels_phrase(offer: Offer) -> str:
    by_pythons: dict[str, list[str]] = {}
    for platform, pythons in offer.wheels.items():
        by_pythons.setdefault(runs(pythons, _PYTHONS) or "3", []).append(platform)
    return "; ".join(f"Python {key} on {', '.join(each)}" for key, each in by_pythons.items())


def is_companion(package: str) -> bool:
    return bool(offers(package)) and not TENSORFLOW_NAME.fullmatch(package)


def companion_finding(name: str, release: Version | None, trouble: str) -> Finding:
    """What is wrong with a companion, and which of its versions to take."""
    last = offers(name)[-1]
    of_last = f" Its last, {last.version}, is for tensorflow{last.tensorflow}."
    of_last = of_last if last.tensorflow else ""
    if fitting := version_for(name, release):
        text = f"{trouble} With {release} goes {fitting}."
    elif release:
        text = f"{trouble} None of its versions is made for {release}.{of_last}"
    else:
        text = f"{trouble}{of_last} Give your release with --tf to see which goes with it."
    return Finding(kind="companion", name=name, text=text, command=command_for(name, release))
