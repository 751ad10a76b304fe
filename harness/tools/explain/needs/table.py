"""Read what the published wheels say of themselves. maintenance/measure_needs.py records it."""

import functools
import json
import lzma
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from harness.engine.config.markers import applies, read_requirement, split_extra
from harness.engine.config.platforms import Platform

FILE = Path(__file__).with_name("needs.json.xz")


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


def offer_for(release: Version, name: str = "tensorflow") -> Offer | None:
    """A minor means its newest patch. So does a patch that is not on record."""
    same = [each for each in offers(name) if each.version.release[:2] == release.release[:2]]
    exact = [each for each in same if each.version.release == release.release]
    return (exact or same)[-1] if same else None
