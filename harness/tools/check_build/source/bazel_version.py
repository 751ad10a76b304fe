"""Which Bazel a tree asks for, and which others its `configure` lets through."""

import re
from pathlib import Path

from harness.errors import UsageError
from harness.tools.check_build.source.layout import text_of

_OLDEST = r"""(?:_TF_MIN_BAZEL_VERSION = |check_bazel_version\()['"](\d[\d.]*)"""
_NEWEST = r"""_TF_MAX_BAZEL_VERSION = ['"](\d[\d.]*)"""


def bazel_of(tree: Path) -> str:
    oldest, newest = accepted_bazels(tree)
    pinned = re.match(r"\s*(\d[\w.]*)", text_of(tree / ".bazelversion"))
    if version := (pinned and pinned[1]) or newest or oldest:
        return version
    raise UsageError(f"{tree} has no .bazelversion that names a version. Give one with --bazel.")


def accepted_bazels(tree: Path) -> tuple[str | None, str | None]:
    """The oldest and the newest, where `configure` has such a bound."""
    configure = text_of(tree / "configure.py")
    oldest, newest = (re.search(pattern, configure) for pattern in (_OLDEST, _NEWEST))
    return oldest[1] if oldest else None, newest[1] if newest else None
