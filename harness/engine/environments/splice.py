"""Make locks that mix two others, a package at a time."""

from collections.abc import Collection

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.environments.lock import Lock, Package

TENSORFLOW = "tensorflow"
INTERPRETER = "python"
"""Stands for all of a lock's conda packages: Python's patch release, and older CUDA."""


def differences(first: Lock, second: Lock) -> list[str]:
    """What can be swapped between two locks for one minor version of Python."""
    changed = {
        _unit(package, first, second) for package in set(first.packages) ^ set(second.packages)
    }
    ordered = sorted(changed, key=lambda name: (name != TENSORFLOW, name))
    return ordered + [INTERPRETER] * (first.conda != second.conda)


def version_of(lock: Lock, unit: str) -> str | None:
    if unit == INTERPRETER:
        return lock.python
    return lock.versions.get(lock.distribution if unit == TENSORFLOW else unit)


def splice(base: Lock, donor: Lock, units: Collection[str]) -> Lock:
    """`base`, with the donor's version of each unit, or without it if the donor has none."""
    kept = [package for package in base.packages if _unit(package, base, donor) not in units]
    taken = [package for package in donor.packages if _unit(package, base, donor) in units]
    owner = donor if TENSORFLOW in units else base
    return _rebuilt(owner, [*kept, *taken], (donor if INTERPRETER in units else base).conda)


def with_package(lock: Lock, package: Package) -> Lock:
    others = [other for other in lock.packages if other.name != package.name]
    return _rebuilt(lock, [*others, package], lock.conda)


def _rebuilt(lock: Lock, packages: list[Package], conda: object) -> Lock:
    ordered = sorted(packages, key=lambda package: package.name)
    return Lock.model_validate(dict(lock.model_dump(), packages=ordered, conda=conda))


def _unit(package: Package, *locks: Lock) -> str:
    """TensorFlow is one thing, however many distributions carry it."""
    is_own = any(package.name == lock.distribution for lock in locks)
    return TENSORFLOW if is_own or TENSORFLOW_NAME.fullmatch(package.name) else package.name
