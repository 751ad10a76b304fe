"""Answer what pip and its like say when they cannot install a release, or its packages clash."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.tools.explain.finding import Finding, Reader
from harness.tools.explain.needs import wheels
from harness.tools.explain.needs.wheels import Offer, offer_for, offers
from harness.tools.explain.occurrence import Occurrence

_NO_NETWORK = re.compile(
    r"Retrying \(Retry|ConnectionError|SSLError|Could not fetch URL|ProxyError"
)
_PYTHON = re.compile(r"(?i)python[ -]?(?:version\W{0,3})?([23])\.?(\d{1,2})\b|\bcp([23])(\d+)\b")
_LISTED = re.compile(r"from versions: (?:\S*(?:rc|[ab])\d, )*(\d+\.\d+\.\d+)[,)]")
_NAME = r"[Tt]ensor[Ff]low[\w-]*|tf[-_]keras"
_RANGE = r"(?P<range>[<>=~!][<>=~!,\w.*]*)?"


def _no_distribution(seen: Occurrence, release: Version | None) -> Finding | None:
    name = canonicalize_name(seen.parts["name"])
    if not (known := offers(name)):
        return None
    asked = seen.parts.get("range", "").rstrip(".,")
    try:
        fitting = [each for each in known if each.version in SpecifierSet(asked)]
    except InvalidSpecifier:
        fitting, asked = known, ""
    python = _python_in(seen, known)
    if not fitting:
        said = [
            f"{name} has no wheel of a final release that is {asked}. Its releases are "
            f"{wheels.minor_ranges(known, known)}, and the last is {known[-1].version}."
        ]
    else:
        said = [f"{name} {fitting[-1].version} has wheels for {wheels.wheels_phrase(fitting[-1])}."]
        said += _for_python(known, fitting, python, is_pinned=bool(asked))
    if name in ("tensorflow-gpu", "tensorflow-macos"):
        said += ["Later releases are published as tensorflow alone."]
    finding = Finding(kind="wheel", name=name + asked, text=" ".join(said))
    unreached = "The log also shows that pip could not reach the index. Mend that first."
    return finding.unless(unreached if _NO_NETWORK.search(seen.around) else None)


def _for_python(
    known: list[Offer], fitting: list[Offer], python: str | None, *, is_pinned: bool
) -> list[str]:
    pythons = fitting[-1].pythons
    if python and pythons and not any(python in each.pythons for each in fitting):
        own = _releases_for(python, known)
        return [
            f"Yours seems to be Python {python}, which has {own or 'none of its releases'}. Make "
            f"an environment with Python {pythons[-1]}{', or take one of those' if own else ''}."
        ]
    said = [
        "pip takes only a wheel for its own Python and platform, and there is none for a 32-bit "
        "Python or for Alpine. An old pip cannot read newer wheels' names, so upgrade it too."
    ]
    every = sorted({Version(each) for offer in known for each in offer.pythons})
    rows = [f"{each} has {_releases_for(str(each), known)}" for each in every if each.minor > 5]
    return [*said, f"By Python: {'; '.join(rows)}."] if rows and not is_pinned else said


def _releases_for(python: str, known: list[Offer]) -> str:
    return wheels.minor_ranges((each for each in known if python in each.pythons), known)


def _python_in(seen: Occurrence, known: list[Offer]) -> str | None:
    """As the log names it, or else the only one for which pip's list begins as it does."""
    if named := _PYTHON.findall(seen.around):
        return ".".join(filter(None, named[-1]))
    if not (listed := _LISTED.search(seen.around)):
        return None
    first: dict[tuple[str, str], Version] = {}
    for offer in known:
        for platform in (each for each in offer.wheels if each.endswith("x86_64")):
            for python in offer.wheels[platform]:
                first.setdefault((platform, python), offer.version)
    fitting = {python for (_, python), version in first.items() if version == Version(listed[1])}
    return fitting.pop() if len(fitting) == 1 else None


def _unsupported_wheel(seen: Occurrence, release: Version | None) -> Finding | None:
    name, version, python, _, platform = [*seen.parts["file"].split("-"), "", "", "", ""][:5]
    if not (built := re.fullmatch(r"(?:cp|py)(\d)(\d*)", python)):
        return None
    return Finding(
        kind="wheel",
        name=f"{canonicalize_name(name)}=={version}",
        text=(
            f"That file is for Python {'.'.join(filter(None, built.groups()))} on {platform}. The "
            "Python that runs pip is another, or is 32-bit, or its pip is too old to read the "
            "name. `python -m pip debug --verbose` lists what it takes; without a file name, pip "
            "chooses a wheel that fits."
        ),
    )


def _conflict(seen: Occurrence, release: Version | None) -> Finding | None:
    name, needed = canonicalize_name(seen.parts["name"]), canonicalize_name(seen.parts["needed"])
    if not (version := wheels.version_in(seen.parts["version"])):
        return None
    had = _version_had(needed, seen)
    if TENSORFLOW_NAME.fullmatch(needed) and not TENSORFLOW_NAME.fullmatch(name):
        return mismatch_of(name, version, had or release)
    own = offer_for(version) if TENSORFLOW_NAME.fullmatch(name) else None
    requirement = own.dependencies().get(needed) if own else None
    if requirement is None or not requirement.specifier:
        return None
    wanted = f"{needed}{requirement.specifier}"
    said = f"TensorFlow {version} needs {wanted}."
    if had and had not in requirement.specifier:
        # An earlier release sets no bound on what came after it, and still does not work with it.
        bounds = [Version(each.version.removesuffix(".*")) for each in requirement.specifier]
        taking = [
            each
            for each in offers("tensorflow")
            if (each.version > version) == (had >= max(bounds))
            and needed in each.dependencies()
            and had in each.dependencies()[needed].specifier
        ]
        ranges = wheels.minor_ranges(taking, offers("tensorflow"))
        said += f" To keep {needed} {had}, " + (
            f"take a release that allows it: {ranges}." if taking else "use another environment."
        )
    command = wheels.pip_command([f"{name}=={version}", wanted])
    return Finding(kind="conflict", name=needed, text=said, command=command)


def _version_had(name: str, seen: Occurrence) -> Version | None:
    spelt = name.replace("-", "[-_]")
    pattern = rf"(?i)(?:you(?:'ll)? have|user requested|you require) {spelt}[ =]+(\d[\w.]*\w)"
    found = re.search(pattern, seen.after) or re.search(pattern, seen.before)
    return wheels.version_in(found[1]) if found else None


def mismatch_of(name: str, version: Version | None, release: Version | None) -> Finding | None:
    """`version` is that of a companion, and `release` that of the TensorFlow beside it."""
    if not wheels.is_companion(name):
        return None
    own = next((each for each in offers(name) if each.version == version), None)
    said = f"Each version of {name} is made for certain releases, and this one not for yours."
    if own and own.tensorflow:
        said = f"{name} {version} is made for tensorflow{own.tensorflow}."
    return wheels.companion_finding(name, release, said)


READERS = (
    Reader(
        rf"satisfies the requirement (?P<name>{_NAME})(\[[\w-]+\])? ?{_RANGE}", _no_distribution
    ),
    Reader(
        rf"o (matching distribution|distributions at all) found for (?P<name>{_NAME})"
        rf"(\[[\w-]+\])? ?{_RANGE}",
        _no_distribution,
    ),
    Reader(rf"installation candidates for (?P<name>{_NAME})", _no_distribution),
    Reader(rf"(?P<name>{_NAME}){_RANGE} has no wheels with a matching", _no_distribution),
    Reader(r"(?P<file>tensorflow[\w.-]*)\.whl is not a supported wheel", _unsupported_wheel),
    *(
        Reader(
            rf"(?P<name>{_NAME})[ =]+(?P<version>\d[\w.]*) {verb} (?P<needed>[\w.-]*\w)", _conflict
        )
        for verb in ("requires", "has requirement", "depends on")
    ),
)
