"""Folders with a Bazel, a Python or a Clang, made once from conda-forge."""

import datetime
import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from packaging.version import Version

from harness import places
from harness.engine.config.platforms import Platform
from harness.engine.environments import conda, folders
from harness.engine.environments.resolver import PipCompile
from harness.engine.environments.tags import minor_of
from harness.engine.environments.uv import Uv
from harness.errors import Fault, Unavailable
from harness.tools.check_build.source.tree import accepted_bazels

ANY_PYTHON = "3"


@dataclass(frozen=True)
class ToolFolder:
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
        flags = [f"--exclude-newer={self.as_of}", "--only-binary=numpy"]
        try:
            entries = PipCompile(Uv(), minor, self.platform).run(self.packages, *flags)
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
            with folders.temporary() as elsewhere:
                Uv().run(command, elsewhere)


def ensure_bazel(tree: Path, version: str, platform: Platform) -> Path:
    try:
        return ToolFolder(platform, ANY_PYTHON, (f"bazel =={version}",)).ensure()
    except Unavailable as missing:
        raise Fault(why_no_bazel(tree, version, platform)) from missing


def why_no_bazel(tree: Path, version: str, platform: Platform) -> str:
    """Offers the nearest that the tree accepts. Another major version seldom reads its rules."""
    oldest, newest = accepted_bazels(tree)
    major, minor = bazel_release(version).major, bazel_release(version).minor
    bounds = "".join(f",{sign}{bound}" for sign, bound in ((">=", oldest), ("<=", newest)) if bound)
    ranges = [f">={major}.{minor},<{major}.{minor + step}" for step in (1, 2, 3, 5)]
    ranges += [f">={major}.{minor},<{major + 1}"]
    ranges += [bounds.lstrip(",")] if newest else []
    absent = f"conda-forge has no Bazel {version} for {platform}"
    if other := first_offered("bazel", (each + bounds for each in ranges), platform):
        return f"{absent}. Give --bazel {other}, which it has, or the path of a program."
    later = first_offered("bazel", (f">={n},<{n}.1" for n in range(major + 1, major + 6)), platform)
    nearest = f" The next that it has is {later}." if later else ""
    return (
        f"{absent}, nor another that suits this tree.{nearest} Get Bazel {version} from its own "
        "releases, and give its path with --bazel."
    )


def first_offered(name: str, ranges: Iterable[str], platform: Platform) -> str | None:
    """The version that the first of these ranges to be solved resolves to."""
    for versions in ranges:
        try:
            solved = conda.solve(ANY_PYTHON, [f"{name} {versions}"], platform)
        except Unavailable:
            continue
        return next(each.version for each in solved if each.name == name)
    return None


def bazel_release(version: str) -> Version:
    """Without an ending such as the `rc1` of 7.0.0rc1."""
    numbers = re.match(r"\d+(\.\d+)*", version)
    return Version(numbers[0] if numbers else "0")


def parse_bazel(text: str) -> str:
    if re.fullmatch(r"\d+\.\d+\.\d+\w*", text):
        return text
    program = Path(os.path.expanduser(text))
    if not (program.is_file() and os.access(program, os.X_OK)):
        raise ValueError(f"'{text}' is neither a version like 6.5.0 nor the path of a program.")
    return str(program.resolve())
