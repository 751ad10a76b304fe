"""Which release and which commit a source tree is."""

import datetime
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import interrupts
from harness.tools.check_build.source.layout import text_of

_VERSION_LINES = {
    "tensorflow/tf_version.bzl": "TF_VERSION",
    "tensorflow/tools/pip_package/setup.py": "_VERSION",
    "tensorflow/tensorflow.bzl": "VERSION",
}


@dataclass(frozen=True)
class Commit:
    hash: str
    day: datetime.date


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
