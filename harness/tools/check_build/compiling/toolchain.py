"""The folders with a build's Bazel, Python and Clang, made once from conda-forge."""

import datetime
import hashlib
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from packaging.version import Version

from harness import places
from harness.engine.config.platforms import Platform
from harness.engine.environments import conda, folders
from harness.engine.environments.resolver import compile_folder
from harness.engine.environments.tags import minor_of
from harness.engine.environments.uv import Uv
from harness.errors import Fault, Unavailable
from harness.tools.check_build.compiling.plan import BuildPlan
from harness.tools.check_build.source.bazel_version import accepted_bazels

_ANY_PYTHON = "3"
_ANY_BAZEL = "TF_IGNORE_MAX_BAZEL_VERSION"


@dataclass(frozen=True)
class Toolchain:
    """Two folders, because an old Python and a later Bazel need different versions of OpenSSL."""

    python: Path
    tools: Path


@dataclass(frozen=True)
class _Prefix:
    """What one of the folders is to hold."""

    platform: Platform
    python: str
    tools: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    as_of: datetime.date | None = None

    @property
    def folder(self) -> Path:
        dated = self.as_of and (self.as_of, self.packages)
        wanted = repr((self.platform.value, self.python, list(self.tools), dated))
        digest = hashlib.sha256(wanted.encode()).hexdigest()
        return places.cache() / "builds" / "toolchains" / digest[:16]

    def versions(self) -> dict[str, str]:
        """Of all that it holds, or else of all that it resolves to. Nothing of it is installed."""
        if folders.is_ready(self.folder):
            records = (file.stem.rsplit("-", 2) for file in self.folder.glob("conda-meta/*.json"))
            sites = [str(each) for each in self.folder.glob("lib/python3*/site-packages")]
            found = {each.name.lower(): each.version for each in distributions(path=sites)}
            return found | {name: version for name, version, _ in records}
        solved = conda.solve(self.python, self.tools, self.platform)
        return self._resolve_packages() | {each.name: each.version for each in solved}

    def ensure(self) -> Path:
        folders.ensure(self.folder, self._install, gains_bytecode=True)
        return self.folder

    def _resolve_packages(self) -> dict[str, str]:
        if not self.as_of:
            return {}
        minor = f"3.{minor_of(self.python)}"
        with tempfile.TemporaryDirectory(prefix="tf-harness-") as folder:
            Path(folder, "in.txt").write_text("\n".join(self.packages), "utf-8")
            flags = [f"--exclude-newer={self.as_of}", "--only-binary=numpy"]
            try:
                entries = compile_folder(Path(folder), minor, self.platform, flags, Uv())
            except Fault as fault:
                raise Fault(
                    f"The tree's build requirements as of {self.as_of} cannot be had for Python "
                    f"{minor}; --python chooses another. {fault}"
                ) from fault
        return {entry["name"]: entry["version"] for entry in entries}

    def _install(self, damaged: bool) -> None:
        solved = conda.solve(self.python, self.tools, self.platform)
        conda.install(solved, self.platform, self.folder)
        if self.as_of:
            command = [
                *("pip", "install", "--quiet", "--only-binary=numpy", *self.packages),
                f"--python={self.folder / 'bin' / 'python'}",
                f"--exclude-newer={self.as_of}",
            ]
            with tempfile.TemporaryDirectory(prefix="tf-harness-") as elsewhere:
                Uv().run(command, Path(elsewhere))


def prove_toolchain(plan: BuildPlan, platform: Platform, show: Callable[[str, str], None]) -> None:
    """Show the version that each part resolves to. Then raise for all that cannot be had."""
    obstacles = [_refusal_by_configure(plan)]
    for prefix, shown, explain in (
        (_python(plan, platform), ("python", "numpy"), _no_python),
        (_tools(plan, platform), ("bazel", "clang"), _no_tools),
    ):
        try:
            versions = prefix.versions()
        except Unavailable:
            obstacles.append(explain(plan, platform))
        except Fault as fault:
            obstacles.append(str(fault))
        else:
            for name in shown:
                if name in versions:
                    show(name, versions[name])
    if any(obstacles):
        raise Fault(" ".join(dict.fromkeys(filter(None, obstacles))))


def ensure_toolchain(plan: BuildPlan, platform: Platform) -> Toolchain:
    return Toolchain(tools=_tools(plan, platform).ensure(), python=_python(plan, platform).ensure())


def ensure_bazel(tree: Path, version: str, platform: Platform) -> Path:
    try:
        return _Prefix(platform, _ANY_PYTHON, (f"bazel =={version}",)).ensure()
    except Unavailable as missing:
        raise Fault(_no_bazel(tree, version, platform)) from missing


def _python(plan: BuildPlan, platform: Platform) -> _Prefix:
    return _Prefix(platform, plan.python, (), plan.packages, plan.packages_as_of)


def _tools(plan: BuildPlan, platform: Platform) -> _Prefix:
    tools = [] if Path(plan.bazel).is_absolute() else [f"bazel =={plan.bazel}"]
    tools += [f"{name} {plan.clang}.*" for name in ("clang", "clangxx", "lld") if plan.clang]
    return _Prefix(platform, _ANY_PYTHON, tuple(tools))


def _refusal_by_configure(plan: BuildPlan) -> str | None:
    if Path(plan.bazel).is_absolute():
        return None
    oldest, newest = accepted_bazels(plan.tree)
    version = Version(".".join(str(_number(part)) for part in plan.bazel.split(".")))
    if oldest and version < Version(oldest):
        return f"The tree's configure refuses Bazel {plan.bazel}: it takes {oldest} or newer."
    if newest and version > Version(newest) and _ANY_BAZEL not in plan.environment:
        return (
            f"The tree's configure refuses Bazel {plan.bazel}: it takes up to {newest}, unless "
            f"--env {_ANY_BAZEL}=1 is given."
        )
    return None


def _no_python(plan: BuildPlan, platform: Platform) -> str:
    minor = minor_of(plan.python)
    nearest = [f"3.{each}" for each in (minor, minor + 1, minor - 1, minor + 2)]
    other = _first_offered("python", (f"{each}.*" for each in nearest), platform)
    way = f"Give --python {other.rpartition('.')[0]}." if other else "Choose one with --python."
    return f"conda-forge has no Python {plan.python} for {platform}. {way}"


def _no_tools(plan: BuildPlan, platform: Platform) -> str:
    is_own = Path(plan.bazel).is_absolute()
    if not is_own and not _first_offered("bazel", iter([f"=={plan.bazel}"]), platform):
        return _no_bazel(plan.tree, plan.bazel, platform)
    return (
        f"conda-forge cannot install Clang {plan.clang} with Bazel {plan.bazel} for {platform}. "
        "Give --env TF_NEED_CLANG=0 for the image's GCC."
    )


def _no_bazel(tree: Path, version: str, platform: Platform) -> str:
    """Offers the nearest that the tree accepts. Another major version seldom reads its rules."""
    oldest, newest = accepted_bazels(tree)
    major, minor = (_number(part) for part in [*version.split("."), "0"][:2])
    bounds = "".join(f",{sign}{bound}" for sign, bound in ((">=", oldest), ("<=", newest)) if bound)
    ranges = [f">={major}.{minor},<{major}.{minor + step}" for step in (1, 2, 3, 5)]
    ranges += [f">={major}.{minor},<{major + 1}"]
    ranges += [bounds.lstrip(",")] if newest else []
    absent = f"conda-forge has no Bazel {version} for {platform}"
    if other := _first_offered("bazel", (each + bounds for each in ranges), platform):
        return f"{absent}. Give --bazel {other}, which it has, or the path of a program."
    later = _first_offered(
        "bazel", (f">={n},<{n}.1" for n in range(major + 1, major + 6)), platform
    )
    nearest = f" The next that it has is {later}." if later else ""
    return (
        f"{absent}, nor another that suits this tree.{nearest} Get Bazel {version} from its own "
        "releases, and give its path with --bazel."
    )


def _first_offered(name: str, ranges: Iterator[str], platform: Platform) -> str | None:
    """The version that the first of these ranges to be solved resolves to."""
    for versions in ranges:
        try:
            solved = conda.solve(_ANY_PYTHON, [f"{name} {versions}"], platform)
        except Unavailable:
            continue
        return next(each.version for each in solved if each.name == name)
    return None


def _number(part: str) -> int:
    """Of a part of a version, such as the `0rc1` of 7.0.0rc1."""
    return int(part[: len(part) - len(part.lstrip("0123456789"))] or 0)
