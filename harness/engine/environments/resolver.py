"""Ask uv for resolutions, and choose each package's file from them."""

import datetime
import functools
import re
import tomllib
import urllib.parse
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from harness.engine.config.column import DirectPackage, Recipe
from harness.engine.config.markers import read_requirement
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact, Wheel
from harness.engine.environments import cuda, direct_wheels, folders, tags
from harness.engine.environments.lock import Lock, Package
from harness.engine.environments.pins import Pin, names_in
from harness.engine.environments.pythons import host_python
from harness.engine.environments.uv import PLATFORMS, Uv
from harness.errors import Fault
from harness.files import write_text

_BUILD_TOOLS = ("setuptools", "wheel", "packaging")
# These hold the code of the stub wheels, and have been uploaded up to 12 days after them.
_CODE_HOLDERS = (
    "tensorflow-intel",
    "tensorflow-cpu-aws",
    "tensorflow-macos",
    "tensorflow-cpu-estimator",
)
_MAY_BE_STALE = re.compile(
    r"^(?!No solution found)|cache|network|download|available|no versions? of|has no "
)

WHEELS_ONLY = "--only-binary=:all:"

_Entry = dict[str, Any]  # A package in a pylock.toml.
_Rules = dict[str, list[str]]


@dataclass
class PipCompile:
    """`uv pip compile` for one Python and platform. It keeps its last versions wherever it can."""

    uv: Uv
    python: str
    platform: Platform
    glibc: int = tags.GLIBC
    last: str = ""

    def run(self, wanted: Sequence[str], *flags: str, **rules: Sequence[str]) -> list[_Entry]:
        """`rules` are the lines of its `constraints`, `overrides` and `excludes`."""
        target = PLATFORMS[self.platform].replace(f"_2_{tags.GLIBC}", f"_2_{self.glibc}")
        with folders.temporary() as folder:
            for name, lines in {"in": wanted, **rules}.items():
                (folder / f"{name}.txt").write_text("\n".join(lines), "utf-8")
            if self.last:
                (folder / "pylock.toml").write_text(self.last, "utf-8")
            command = ["pip", "compile", "in.txt", *self.uv.write_ties(wanted, folder)]
            command += ["--output-file=pylock.toml", f"--python={host_python(self.python)}"]
            command += [f"--python-version={self.python}", f"--python-platform={target}"]
            command += [f"--{name}={name}.txt" for name, lines in rules.items() if lines]
            self.uv.run([*command, "--quiet", *flags], folder)
            self.last = (folder / "pylock.toml").read_text("utf-8")
        return list(tomllib.loads(self.last)["packages"])

    def best_file(self, entry: _Entry) -> Package:
        """The one file that will be installed: the best wheel, or else the source archive."""
        ranking = tags.ranking(self.platform, self.python, self.glibc)
        ranked = [
            (ranking[tag], wheel)
            for wheel in entry.get("wheels", [])
            for tag in parse_wheel_filename(_file_name(wheel))[3] & ranking.keys()
        ]
        best = min(ranked, key=lambda pair: pair[0])[1] if ranked else entry.get("sdist")
        if best is None:
            raise Fault(f"{entry['name']} {entry.get('version')} has no file for {self.platform}")
        file = _file_name(best)
        if not (sha256 := best.get("hashes", {}).get("sha256")):
            raise Fault(f"The package index gives no SHA-256 for {file}, so it cannot be locked.")
        return Package(name=entry["name"], version=entry["version"], file=file, sha256=sha256)

    def alone(self, pin: str, *flags: str) -> Package:
        """One package, whatever it depends on."""
        return self.best_file(self.run([pin], "--no-deps", *flags)[0])


class Resolver:
    """One recipe's resolutions, each of which keeps the versions of the last wherever it can."""

    def __init__(self, recipe: Recipe, distribution: str, python: str, uv: Uv) -> None:
        self.recipe = recipe
        self.python = python
        self.pins: Sequence[Pin] = ()
        self.overrides: Sequence[str] = ()
        self.direct: Mapping[str, DirectPackage] = {}
        self.excluded: Collection[str] = ()
        self.own_dates: dict[str, str] = {}
        """By package, a date or `false` for none. One that cannot be kept is passed over."""
        self._no_building: list[str] = []
        self._pip = PipCompile(uv, python, recipe.target)
        self._distribution = distribution
        extra = "[and-cuda]" if recipe.cuda and not cuda.conda_libraries(recipe) else ""
        own = isinstance(recipe.release, Wheel)
        source = f" @ {Path(str(recipe.release)).as_uri()}" if own else f"=={recipe.version}"
        self._tensorflow = distribution + extra + source
        self._compiler = cuda.compiler_wheels(recipe)

    def forbid_building(self, own: Sequence[Package], asked: Sequence[str]) -> None:
        """Except for the release's own source archives, unless another version is asked for."""
        limits = {each.name: each.specifier for each in map(Requirement, asked)}
        self._no_building = [WHEELS_ONLY] + [
            f"--no-binary={each.name}"
            for each in own
            if not each.file.endswith(".whl")
            and (each.name not in limits or each.version in limits[each.name])
        ]

    def as_of(self, cutoff: datetime.datetime | None) -> tuple[Package, ...]:
        if cutoff is None:
            return self._packages((), [])
        exact = [pin.name for pin in self.pins if pin.is_exact]  # No date can choose for these.
        dated = [
            f"--exclude-newer={cutoff.isoformat()}",
            *_exempt(self._distribution, *_CODE_HOLDERS, *self._compiler, *exact),
        ]
        try:
            return self._packages((), dated)
        except Fault as fault:
            if is_conflict(fault) and names_in(str(fault)).isdisjoint({"build", *_BUILD_TOOLS}):
                raise
            # Only as a second try, since setuptools is also imported at run time.
            return self._packages((), dated + _exempt(*_BUILD_TOOLS))

    def adding(self, requirements: Sequence[str]) -> tuple[Package, ...]:
        names = [Requirement(requirement).name for requirement in requirements]
        return self._packages(requirements, [f"--upgrade-package={name}" for name in names])

    def conflict(self, pins: Sequence[Pin]) -> str | None:
        """First from uv's cache, which is fifty times as fast, unless that may lack something."""
        offline = self._conflict(pins, ["--offline"])
        return self._conflict(pins, []) if offline and _MAY_BE_STALE.search(offline) else offline

    def _conflict(self, pins: Sequence[Pin], flags: list[str]) -> str | None:
        """Asked of a copy, so that it leaves no version for the next to keep."""
        try:
            self._compile(replace(self._pip), pins, (), flags)
        except Fault as fault:
            if not (is_conflict(fault) or flags):
                raise
            return str(fault)
        return None

    def exists(self, line: str) -> bool:
        try:
            replace(self._pip, last="").run([line], "--no-deps", *self._no_building)
        except Fault as fault:
            if not is_conflict(fault):
                raise
            return False
        return True

    def _packages(self, added: Sequence[str], flags: list[str]) -> tuple[Package, ...]:
        stands_in = self._distribution != "tensorflow"
        return tuple(
            self._package(entry)
            for entry in self._compile(self._pip, self.pins, added, flags)
            if not (stands_in and entry["name"] == "tensorflow")
        )

    def _compile(
        self, pip: PipCompile, pins: Sequence[Pin], added: Sequence[str], flags: list[str]
    ) -> list[_Entry]:
        """uv holds only what it is asked for directly to its index, and not a package's needs.

        So each other tied name is at first an empty package, which shows whether it is needed.
        """
        wanted = [self._tensorflow, *added]
        wanted += [pin.line for pin in pins if pin.line and pin.installs]
        limits = [pin.line for pin in pins if pin.line and not pin.installs]
        while True:
            unasked = pip.uv.indexes.ties.keys() - {*map(_name_of, wanted), *self.direct}
            rules = self._rules(wanted, limits, unasked)
            with folders.temporary() as folder:
                rules["overrides"] += [_empty_package(name, folder / name) for name in unasked]
                entries = self._ask_uv(pip, wanted, rules, flags)
            if not (needed := unasked & {entry["name"] for entry in entries}):
                return entries
            wanted += sorted(needed)

    def _rules(self, wanted: list[str], limits: list[str], unasked: set[str]) -> _Rules:
        recipe, tied = self.recipe, self._pip.uv.indexes.ties
        excludes = [name for name in self.excluded if name not in self.direct]
        # A package that requires `tensorflow` must suit this release, and not bring a second one.
        if self._distribution != "tensorflow":
            if isinstance(recipe.release, Exact) and not recipe.version.is_devrelease:
                limits = [*limits, f"tensorflow=={recipe.version}"]
            else:
                excludes.append("tensorflow")
        # An override would take the place of a tie, or of a direct dependency, too.
        limits = limits + [line for line in self.overrides if _name_of(line) in tied]
        overrides = [it for it in self.overrides if _name_of(it) not in (*tied, *self.direct)]
        for each in map(Requirement, wanted):
            if package := self.direct.get(each.name):
                extras = ",".join(sorted(each.extras))
                line = f"{each.name}[{extras}] @ {direct_wheels.wheel_of(package).as_uri()}"
                (overrides if each.name in self.excluded else limits).append(line)
        limits = [line for line in limits if _name_of(line) not in unasked]
        return {"constraints": limits, "overrides": overrides, "excludes": excludes}

    def _ask_uv(
        self, pip: PipCompile, wanted: list[str], rules: _Rules, flags: list[str]
    ) -> list[_Entry]:
        wanted, dates = [*wanted, *self._compiler], self.own_dates
        while True:
            dated = [f"--exclude-newer-package={name}={date}" for name, date in dates.items()]
            try:
                return pip.run(wanted, *flags, *self._no_building, *dated, **rules)
            except Fault as fault:
                if not (named := names_in(str(fault)) & dates.keys()):
                    raise
                dates = {name: date for name, date in dates.items() if name not in named}

    def _package(self, entry: _Entry) -> Package:
        name, version, release = entry["name"], entry["version"], self.recipe.release
        package = functools.partial(Package, name=name, version=version)
        if name == self._distribution and isinstance(release, Wheel):
            return package(file=release.path.name, sha256=release.sha256)
        if own := self.direct.get(name):
            return package(file=own.file, sha256=own.sha256, direct=True, commit=own.commit or None)
        return self._pip.best_file(entry)


def is_conflict(fault: Fault) -> bool:
    """And not, say, an index that does not answer, for which no pin is to blame."""
    return "No solution found" in str(fault) or "Failed to build" in str(fault)


def _name_of(line: str) -> str:
    return read_requirement(line).name


def _empty_package(name: str, folder: Path) -> str:
    write_text(folder / "pyproject.toml", f'[project]\nname = "{name}"\nversion = "0"\n')
    return f"{name} @ {folder.as_uri()}"


def _exempt(*names: str) -> list[str]:
    return [f"--exclude-newer-package={name}=false" for name in dict.fromkeys(names)]


def lock_package(lock: Lock, name: str, version: str, uv: Uv) -> Package:
    """One version of one package for the lock's Python and platform, whatever it depends on."""
    flags = [WHEELS_ONLY] if lock.request.wheels_only else []
    return PipCompile(uv, lock.python, lock.request.platform).alone(f"{name}=={version}", *flags)


def _file_name(file: dict[str, Any]) -> str:
    location = urllib.parse.urlsplit(file.get("url") or file["path"]).path
    return str(file.get("name") or urllib.parse.unquote(location.rpartition("/")[2]))
