"""A Python that is used as it stands: what it holds, and whether that is what a recipe asks for."""

import datetime
import hashlib
import json
import re
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from harness import guest, interrupts, logs
from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.column import Recipe
from harness.engine.config.markers import applies
from harness.engine.config.platforms import parse_platform
from harness.engine.config.releases import OLDEST, AsIs, Inventory
from harness.engine.environments import folders, tags
from harness.engine.environments.lock import CondaPackage, Lock, LockRequest, Package
from harness.errors import Unavailable, UsageError

INSTALLED = "installed"
"""Stands in a lock for the file that a package came from."""
_UNKNOWN_RELEASE = "0.0"


def inventory_arguments() -> list[str]:
    """They make a Python print its inventory. Like a case, it ignores PYTHONPATH."""
    return ["-B", "-E", "-c", Path(guest.__file__).with_name("inventory.py").read_text("utf-8")]


def inventory_of(build: AsIs) -> Inventory:
    """Of a Python on this machine."""
    try:
        with folders.temporary() as empty:
            done = interrupts.run([str(build.python), *inventory_arguments()], cwd=empty)
    except OSError as error:
        raise UsageError(f"{build} cannot be run: {error.strerror}.") from error
    return read_inventory(build, done.stdout, done.stderr)


def read_inventory(build: AsIs, printed: str, troubles: str) -> Inventory:
    try:
        facts = json.loads(printed.strip().rpartition("\n")[2])
        python, listed = facts["python"], facts["packages"]
        platform = parse_platform(facts["platform"])
    except (ValueError, LookupError, TypeError) as error:
        unread = str(error) if printed.strip() else "it printed nothing"
        why = logs.one_line(troubles.strip()[-300:] or unread)
        raise UsageError(f"{build} does not run as a Python: {why}") from None
    if not python.startswith("3.") or tags.minor_of(python) < 6:
        raise UsageError(f"{build} is Python {python}. Cases need 3.6 or newer.")
    packages: dict[str, tuple[str, str, str]] = {}
    holders = []
    for written, version, digest, has_code in listed:  # As Python finds them, so the first counts.
        name = _word(canonicalize_name(written))
        packages.setdefault(name, (name, _word(version), digest))
        holders += [name] if has_code else []
    found = holders or [name for name in packages if TENSORFLOW_NAME.fullmatch(name)]
    if doubt := _why_no_release(found, holders, packages):
        if not build.is_examined:
            raise UsageError(f"{build} has {doubt}.")
        found, packages["tensorflow"] = ["tensorflow"], ("tensorflow", _UNKNOWN_RELEASE, "0" * 64)
    where = (facts["executable"], facts["prefix"], facts["user_base"])
    return Inventory(python, *where, platform, found[0], tuple(sorted(packages.values())))


def as_lock(recipe: Recipe, build: AsIs) -> Lock:
    """Its package list in the shape of a lock, from which nothing can be installed."""
    found = build.found
    if recipe.target is not found.platform:
        raise Unavailable(f"{build} is a build for {found.platform}")
    for axis, _ in recipe.chosen:
        if axis.key in ("python", "deps", "image"):
            raise Unavailable(f"{build} is used as it stands, so its `{axis.key}` cannot be chosen")
    unmet = [text for text in recipe.all_requirements if not _is_met(Requirement(text), found)]
    lack = f"{build} is used as it stands, and lacks {', '.join(unmet)}"
    if set(unmet).difference(recipe.project.optional if recipe.project else ()):
        raise Unavailable(lack)
    python = CondaPackage(
        name="python",
        version=_word(found.python),
        file=INSTALLED,
        sha256=hashlib.sha256(found.python.encode()).hexdigest(),
        subdir=INSTALLED,
    )
    return Lock(
        request=LockRequest.of(recipe),
        distribution=found.distribution,
        as_of=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        settled=False,
        notes=(lack,) if unmet else (),
        conda=(python,),
        packages=tuple(
            Package(name=name, version=version, file=INSTALLED, sha256=digest)
            for name, version, digest in found.packages
        ),
    )


def _is_met(requirement: Requirement, found: Inventory) -> bool:
    if not applies(requirement, found.platform, found.python):
        return True
    version = found.versions.get(canonicalize_name(requirement.name))
    try:
        return version is not None and requirement.specifier.contains(version, prereleases=True)
    except InvalidVersion:
        return not requirement.specifier


def _why_no_release(
    found: list[str], holders: list[str], packages: dict[str, tuple[str, str, str]]
) -> str | None:
    if not found:
        return "no TensorFlow installed"
    if len({packages[name][1] for name in holders}) > 1:
        both = " and ".join(" ".join(packages[name][:2]) for name in holders)
        return f"{both} installed over each other, so it is no one release"
    text = packages[found[0]][1]
    try:
        is_known = (version := Version(text)) >= OLDEST and len(version.release) > 1
    except InvalidVersion:
        is_known = False
    return None if is_known else f"TensorFlow {text}, which is no release from {OLDEST} on"


def _word(text: str) -> str:
    return re.sub(r"^\W|[^\w.+!-]", "_", text.strip(), flags=re.ASCII) or "_"
