"""What goes with a release, and the words and commands that say so."""

import shlex
from collections.abc import Iterable, Sequence

from packaging.version import Version

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.tools.explain.names.index import minor_of, shipped_index
from harness.tools.explain.needs.table import Offer, offer_for, offers
from harness.tools.explain.ranges import runs


def version_for(package: str, release: Version) -> str | None:
    """The requirement for a dependency or a companion that goes with the release."""
    own = offer_for(release)
    if own is None or package == "tensorflow":
        return None
    if needed := own.dependencies().get(package):
        return f"{package}{needed.specifier}"
    if package == "keras":  # Before 2.6 it was only a neighbour.
        index = shipped_index()
        place = index.bit(release).bit_length() - 1
        return f"keras=={index.measured[place]['keras']}" if place >= 0 else None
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
    has_bounds = any(
        is_bounded(each) and each.published < own.published for each in offers(package)
    )
    return bounded[-1] if bounded else fitting[-1] if fitting and not has_bounds else None


def is_bounded(companion: Offer) -> bool:
    return any(each.operator[0] in "<=~" for each in companion.tensorflow or ())


def pip_command(requirements: Iterable[str], python: str = "python") -> str:
    """In double quotes, which every shell takes, since a range has < and > in it."""
    program = f'"{python}"' if "\\" in python else shlex.quote(python)
    return " ".join([program, "-m pip install", *(f'"{each}"' for each in requirements)])


def minor_ranges(chosen: Iterable[Offer], among: Sequence[Offer]) -> str:
    minors = {minor_of(each.version) for each in chosen}
    return runs(minors, dict.fromkeys(minor_of(each.version) for each in among))


def python_ranges(pythons: Iterable[str]) -> str:
    return runs(set(pythons), ["2.7", "", *(f"3.{minor}" for minor in range(40))])


def wheels_phrase(offer: Offer) -> str:
    by_pythons: dict[str, list[str]] = {}
    for platform, pythons in offer.wheels.items():
        by_pythons.setdefault(python_ranges(pythons) or "3", []).append(platform)
    return "; ".join(f"Python {key} on {', '.join(each)}" for key, each in by_pythons.items())


def is_companion(package: str) -> bool:
    return bool(offers(package)) and not TENSORFLOW_NAME.fullmatch(package)


def choice_of(companion: str, release: Version | None) -> list[str]:
    """Sentences on which of its versions to take."""
    if release and (fitting := version_for(companion, release)):
        return [f"With {release} goes {fitting}."]
    last = offers(companion)[-1]
    said = [f"Its last, {last.version}, is for tensorflow{last.tensorflow}."] * bool(
        last.tensorflow
    )
    if release:
        return [f"None of its versions is made for {release}.", *said]
    return [*said, "Give your release with --tf to see which goes with it."]
