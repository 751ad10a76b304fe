"""Resolve a recipe's dependencies, as they stood on its date, into a lock."""

import datetime
import tempfile
import tomllib
import urllib.parse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from harness.config.platforms import Platform
from harness.config.recipe import Recipe
from harness.config.releases import Wheel
from harness.environments import conda, cuda, tags, uv
from harness.environments.lock import Lock, Package, Request
from harness.environments.pythons import host_python
from harness.environments.releases import Build
from harness.errors import Fault

GRACE = datetime.timedelta(days=7)

_BUILD_TOOLS = ("setuptools", "wheel", "packaging")
# These hold the code of the stub wheels, and have been uploaded up to 12 days after them.
_CODE_HOLDERS = ("tensorflow-intel", "tensorflow-cpu-aws", "tensorflow-macos")


def resolve(recipe: Recipe, build: Build) -> Lock:
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    date = _date(recipe, build)
    cutoff = date if date and date < now else None
    libraries = cuda.conda_libraries(recipe)
    interpreter = conda.solve(build.python, libraries, recipe.target)
    python = next(package.version for package in interpreter if package.name == "python")
    extra = "[and-cuda]" if recipe.cuda and not libraries else ""
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as folder:
        resolver = _Resolver(recipe, build.distribution, extra, python, Path(folder))
        packages = resolver.as_of(cutoff)
        if recipe.requirements:
            packages = resolver.adding(recipe.requirements)
    return Lock(
        request=Request.of(recipe),
        distribution=build.distribution,
        as_of=cutoff or now,
        settled=cutoff is not None,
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
        self, recipe: Recipe, distribution: str, extra: str, python: str, folder: Path
    ) -> None:
        self._recipe = recipe
        self._distribution = distribution
        self._python = python
        self._folder = folder
        own = isinstance(recipe.release, Wheel)
        source = f" @ {Path(str(recipe.release)).as_uri()}" if own else f"=={recipe.version}"
        self._tensorflow = distribution + extra + source

    def as_of(self, cutoff: datetime.datetime | None) -> tuple[Package, ...]:
        if cutoff is None:
            return self._compile((), [])
        dated = [
            f"--exclude-newer={cutoff.isoformat()}",
            *_exempt(self._distribution, *_CODE_HOLDERS),
        ]
        try:
            return self._compile((), dated)
        except Fault:
            # Only as a second try, since setuptools is also imported at run time.
            return self._compile((), dated + _exempt(*_BUILD_TOOLS))

    def adding(self, requirements: Sequence[str]) -> tuple[Package, ...]:
        """uv keeps the versions of the last resolution, except where `requirements` need others."""
        names = [Requirement(requirement).name for requirement in requirements]
        return self._compile(requirements, [f"--upgrade-package={name}" for name in names])

    def _compile(self, requirements: Sequence[str], flags: list[str]) -> tuple[Package, ...]:
        recipe = self._recipe
        (self._folder / "in.txt").write_text("\n".join([self._tensorflow, *requirements]), "utf-8")
        # A package that requires `tensorflow` must suit this release, and not bring a second one.
        published = not isinstance(recipe.release, Wheel) and not recipe.version.is_devrelease
        stands_in = self._distribution != "tensorflow"
        if stands_in:
            rule = f"tensorflow=={recipe.version}" if published else "tensorflow"
            (self._folder / "rule.txt").write_text(rule, "utf-8")
            flags = [*flags, "--constraints=rule.txt" if published else "--excludes=rule.txt"]
        entries = _compile(self._folder, self._python, recipe.target, flags)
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
        return _best_file(entry, self._python, self._recipe.target)


def lock_package(lock: Lock, name: str, version: str) -> Package:
    """One version of one package for the lock's Python and platform, whatever it depends on."""
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as folder:
        Path(folder, "in.txt").write_text(f"{name}=={version}", "utf-8")
        (entry,) = _compile(Path(folder), lock.python, lock.request.platform, ["--no-deps"])
    return _best_file(entry, lock.python, lock.request.platform)


def _compile(
    folder: Path, python: str, platform: Platform, flags: list[str]
) -> list[dict[str, Any]]:
    command = [
        *("pip", "compile", "in.txt", "--output-file=pylock.toml", "--quiet"),
        f"--python={host_python(python)}",
        f"--python-version={python}",
        f"--python-platform={uv.PLATFORMS[platform]}",
    ]
    uv.run(command + flags, folder)
    return list(tomllib.loads((folder / "pylock.toml").read_text("utf-8"))["packages"])


def _best_file(entry: dict[str, Any], python: str, platform: Platform) -> Package:
    """The one file that will be installed: the best wheel, or else the source archive."""
    ranking = tags.ranking(platform, python)
    ranked = [
        (ranking[tag], wheel)
        for wheel in entry.get("wheels", [])
        for tag in parse_wheel_filename(_file_name(wheel))[3] & ranking.keys()
    ]
    best = min(ranked, key=lambda pair: pair[0])[1] if ranked else entry.get("sdist")
    if best is None:
        raise Fault(f"{entry['name']} {entry.get('version')} has no file for {platform}")
    if not (sha256 := best.get("hashes", {}).get("sha256")):
        raise Fault(
            f"The package index gives no SHA-256 for {_file_name(best)}, so it cannot be locked."
        )
    return Package(
        name=entry["name"], version=entry["version"], file=_file_name(best), sha256=sha256
    )


def _exempt(*names: str) -> list[str]:
    return [f"--exclude-newer-package={name}=false" for name in dict.fromkeys(names)]


def _file_name(file: dict[str, Any]) -> str:
    location = urllib.parse.urlsplit(file.get("url") or file["path"]).path
    return str(file.get("name") or urllib.parse.unquote(location.rpartition("/")[2]))
