"""Resolve a recipe's dependencies, as they stood on its date, into a lock."""

import contextlib
import dataclasses
import datetime
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

from harness.config.column import ProjectRequirements, Recipe
from harness.config.releases import Exact, Wheel
from harness.environments import conda, cuda
from harness.environments.compiling import best_file, compile_alone, compile_folder
from harness.environments.lock import Lock, LockRequest, Package
from harness.environments.releases import Build
from harness.environments.uv import Uv
from harness.errors import Fault

GRACE = datetime.timedelta(days=7)

_BUILD_TOOLS = ("setuptools", "wheel", "packaging")
# These hold the code of the stub wheels, and have been uploaded up to 12 days after them.
_CODE_HOLDERS = (
    "tensorflow-intel",
    "tensorflow-cpu-aws",
    "tensorflow-macos",
    "tensorflow-cpu-estimator",
)


def resolve(recipe: Recipe, build: Build, uv: Uv) -> Lock:
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    date = _date(recipe, build)
    cutoff = date if date and date < now else None
    libraries = cuda.conda_libraries(recipe)
    interpreter = conda.solve(build.python, libraries, recipe.target)
    python = next(package.version for package in interpreter if package.name == "python")
    extra = "[and-cuda]" if recipe.cuda and not libraries else ""
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as folder:
        resolver = _Resolver(recipe, build.distribution, extra, python, Path(folder), uv)
        packages = resolver.as_of(cutoff)
        if recipe.project:
            packages = resolver.with_project(recipe.project, cutoff)
        if recipe.requirements:
            packages = resolver.adding(recipe.requirements)
    return Lock(
        request=LockRequest.of(recipe),
        distribution=build.distribution,
        as_of=cutoff or now,
        settled=cutoff is not None,
        notes=tuple(resolver.notes),
        conda=interpreter,
        packages=packages,
    )


def _date(recipe: Recipe, build: Build) -> datetime.datetime | None:
    if recipe.deps == "latest":
        return None
    if build.published is None:
        raise Fault(
            "The package index gives no upload dates, so dependencies cannot be taken as of a "
            "date. Use --deps latest, or an index that has them."
        )
    if recipe.deps == "release":
        return (build.published + GRACE).astimezone(datetime.UTC).replace(microsecond=0)
    return datetime.datetime.fromisoformat(f"{recipe.deps}T23:59:59+00:00")


class _Resolver:
    def __init__(
        self, recipe: Recipe, distribution: str, extra: str, python: str, folder: Path, uv: Uv
    ) -> None:
        self._uv = uv
        self._recipe = recipe
        self._distribution = distribution
        self._python = python
        self._folder = folder
        own = isinstance(recipe.release, Wheel)
        source = f" @ {Path(str(recipe.release)).as_uri()}" if own else f"=={recipe.version}"
        self._tensorflow = distribution + extra + source
        self._compiler = cuda.compiler_wheels(recipe)
        self._project = ProjectRequirements(())
        self._overrides: list[str] = []
        self.notes: list[str] = []

    def as_of(self, cutoff: datetime.datetime | None) -> tuple[Package, ...]:
        if cutoff is None:
            return self._compile((), [])
        dated = [
            f"--exclude-newer={cutoff.isoformat()}",
            *_exempt(self._distribution, *_CODE_HOLDERS, *self._compiler),
        ]
        try:
            return self._compile((), dated)
        except Fault:
            # Only as a second try, since setuptools is also imported at run time.
            return self._compile((), dated + _exempt(*_BUILD_TOOLS))

    def with_project(
        self, project: ProjectRequirements, cutoff: datetime.datetime | None
    ) -> tuple[Package, ...]:
        """After `as_of`, whose versions are kept wherever the project allows."""
        self._project = project
        if project.freeze_of and Version(project.freeze_of) == self._recipe.version:
            return self._rebuild_freeze()
        with contextlib.suppress(Fault):
            return self.as_of(cutoff)
        try:
            packages = self._compile((), [])
        except Fault as fault:
            named = _named_in(str(fault), (*project.requirements, *project.constraints))
            if not named:
                raise
            raise Fault(
                f"{', '.join(named)} blocks TensorFlow {self._recipe.version}. {fault}"
            ) from fault
        self.notes.append(
            f"the requirements cannot be met as of {cutoff:%Y-%m-%d}, or their index has no upload "
            "dates, so those that TensorFlow does not need are today's"
        )
        return packages

    def _rebuild_freeze(self) -> tuple[Package, ...]:
        """Every pin stands, even against what another requires, unless it cannot be had."""
        pins = list(self._project.requirements)
        unwanted = [pin for pin in pins if pin.startswith("nvidia-") and not self._recipe.cuda]
        reason = "which only a CUDA build needs"
        while True:
            if unwanted:
                self.notes.append(f"left out {', '.join(unwanted)}, {reason}")
            pins = self._overrides = [pin for pin in pins if pin not in unwanted]
            self._project = dataclasses.replace(self._project, requirements=tuple(pins))
            try:
                return self._compile((), [])
            except Fault as fault:
                unwanted = [pin for pin in _named_in(str(fault), pins) if not self._exists(pin)]
                reason = f"which the index lacks for Python {self._python} on {self._recipe.target}"
                if not unwanted:
                    raise

    def _exists(self, pin: str) -> bool:
        try:
            compile_alone(pin, self._python, self._recipe.target, self._uv)
        except Fault as fault:
            if "No solution found" not in str(fault) and "Failed to build" not in str(fault):
                raise
            return False
        return True

    def adding(self, requirements: Sequence[str]) -> tuple[Package, ...]:
        """uv keeps the versions of the last resolution, except where `requirements` need others."""
        names = [Requirement(requirement).name for requirement in requirements]
        return self._compile(requirements, [f"--upgrade-package={name}" for name in names])

    def _compile(self, requirements: Sequence[str], flags: list[str]) -> tuple[Package, ...]:
        recipe = self._recipe
        # A package that requires `tensorflow` must suit this release, and not bring a second one.
        published = isinstance(recipe.release, Exact) and not recipe.version.is_devrelease
        stands_in = self._distribution != "tensorflow"
        named = {Requirement(requirement).name for requirement in requirements}

        def unless_named(pins: Sequence[str]) -> list[str]:
            return [pin for pin in pins if Requirement(pin).name not in named]

        wanted = [self._tensorflow, *requirements, *unless_named(self._project.requirements)]
        wanted += self._compiler
        same_release = [f"tensorflow=={recipe.version}"] * (stands_in and published)
        rules = {
            "constraints": unless_named(self._project.constraints) + same_release,
            "overrides": unless_named(self._overrides),
            "excludes": ["tensorflow"] * (stands_in and not published),
        }
        for name, lines in {"in": wanted, **rules}.items():
            (self._folder / f"{name}.txt").write_text("\n".join(lines), "utf-8")
        flags = flags + [f"--{name}={name}.txt" for name, lines in rules.items() if lines]
        entries = compile_folder(self._folder, self._python, recipe.target, flags, self._uv)
        return tuple(
            self._package(entry)
            for entry in entries
            if not (stands_in and entry["name"] == "tensorflow")
        )

    def _package(self, entry: dict[str, Any]) -> Package:
        release, sha256 = self._recipe.release, self._recipe.wheel_sha256
        if entry["name"] == self._distribution and isinstance(release, Wheel) and sha256:
            return Package(
                name=entry["name"], version=entry["version"], file=release.path.name, sha256=sha256
            )
        return best_file(entry, self._python, self._recipe.target)


def _named_in(explanation: str, requirements: Sequence[str]) -> list[str]:
    words = set(re.findall(r"[a-z0-9][a-z0-9-]*", explanation))
    return [text for text in requirements if Requirement(text).name in words]


def _exempt(*names: str) -> list[str]:
    return [f"--exclude-newer-package={name}=false" for name in dict.fromkeys(names)]
