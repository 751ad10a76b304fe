"""Where things are in a TensorFlow source tree, and which release, commit and Bazel it names."""

import datetime
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import interrupts
from harness.errors import UsageError
from harness.files import MEGABYTE, read_text

DECIDING_FUNCTION = "tf_additional_core_deps"
CONFIGURED = ".tf_configure.bazelrc"

_XLA = "third_party/xla"
_TSL = f"{_XLA}/third_party/tsl"
TOP_FILES = ("WORKSPACE", "WORKSPACE.bazel", "MODULE.bazel", ".bazelrc")
_VENDORED = {
    "org_tensorflow": "",
    **dict.fromkeys(("xla", "local_xla"), _XLA),
    **dict.fromkeys(("tsl", "local_tsl"), _TSL),
}
_VERSION_LINES = {
    "tensorflow/tf_version.bzl": "TF_VERSION",
    "tensorflow/tools/pip_package/setup.py": "_VERSION",
    "tensorflow/tensorflow.bzl": "VERSION",
}
_OLDEST_BAZEL = r"""(?:_TF_MIN_BAZEL_VERSION = |check_bazel_version\()['"](\d[\d.]*)"""
_NEWEST_BAZEL = r"""_TF_MAX_BAZEL_VERSION = ['"](\d[\d.]*)"""


@dataclass(frozen=True)
class BazelPackage:
    """A Bazel package: its repository's folder in the tree, and its own within that."""

    repository: str
    path: str

    def file(self, name: str) -> Path:
        return Path(self.repository, self.path, name)

    def resolve(self, label: str) -> "tuple[BazelPackage, str] | None":
        """The package and name that a label written here means. None if it is not in the tree."""
        repository, absolute, rest = label.partition("//")
        if not absolute:
            return self, label.removeprefix(":")
        folder = _VENDORED.get(repository.lstrip("@")) if repository else self.repository
        if folder is None:
            return None
        path, _, name = rest.partition(":")
        return BazelPackage(folder, path), name or path.rpartition("/")[2]


CORE_PACKAGES = [BazelPackage("", f"tensorflow/core{path}") for path in ("", "/common_runtime")]
BUILD_CONFIGS = (
    BazelPackage(_XLA, "xla/tsl/platform/default"),
    BazelPackage(_TSL, "tsl/platform/default"),
    BazelPackage("", "tensorflow/tsl/platform/default"),
    BazelPackage("", "tensorflow/core/platform/default"),
)
"""The packages whose `build_config.bzl` has held the deciding function."""


@dataclass(frozen=True)
class Commit:
    hash: str
    day: datetime.date


def is_source_tree(folder: Path) -> bool:
    has_code = (folder / "tensorflow").is_dir() or (folder / _XLA).is_dir()
    return has_code and any((folder / name).is_file() for name in TOP_FILES)


def text_of(file: Path) -> str:
    """Empty for a file that this release does not have."""
    return read_text(file, 4 * MEGABYTE) if file.is_file() else ""


def configure_script(tree: Path) -> tuple[str, str]:
    """Its name and its text. The oldest trees have it in shell."""
    name = "configure.py" if (tree / "configure.py").is_file() else "configure"
    return name, text_of(tree / name)


def version_of(tree: Path) -> str | None:
    for file, name in _VERSION_LINES.items():
        if found := re.search(rf"""(?m)^{name} = ["'](\d[\w.-]*)["']""", text_of(tree / file)):
            return found[1]
    return None


def commit_of(tree: Path) -> Commit | None:
    try:
        name, seconds = (_git(tree, "log", "-1", "--no-show-signature", "--format=%H %ct")).split()
        return Commit(name, datetime.datetime.fromtimestamp(int(seconds), datetime.UTC).date())
    except ValueError:
        return None


def is_modified(tree: Path) -> bool:
    return bool(_git(tree, "status", "--porcelain"))


def _git(tree: Path, *arguments: str) -> str:
    """Empty unless the tree is a repository itself: one around it is another project's."""
    if not (tree / ".git").exists() or not shutil.which("git"):
        return ""
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    done = interrupts.run(command, cwd=tree)
    return "" if done.returncode else done.stdout


def bazel_of(tree: Path) -> str:
    oldest, newest = accepted_bazels(tree)
    pinned = re.match(r"\s*(\d[\w.]*)", text_of(tree / ".bazelversion"))
    if version := (pinned and pinned[1]) or newest or oldest:
        return version
    raise UsageError(f"{tree} has no .bazelversion that names a version. Give one with --bazel.")


def accepted_bazels(tree: Path) -> tuple[str | None, str | None]:
    """The oldest and the newest, where `configure` has such a bound."""
    configure = text_of(tree / "configure.py")
    oldest, newest = (re.search(each, configure) for each in (_OLDEST_BAZEL, _NEWEST_BAZEL))
    return oldest[1] if oldest else None, newest[1] if newest else None
