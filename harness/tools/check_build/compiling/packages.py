"""What a tree that does not bring its own Python imports while it is built, and as of when."""

import contextlib
import datetime
import re
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from harness.engine.environments.index import Index
from harness.tools.check_build.source.layout import text_of

_ALWAYS = ("numpy", "packaging", "requests", "setuptools", "six", "wheel")
_IF_NAMED = ("keras-applications", "keras-preprocessing", "opt-einsum")


def requirements_of(tree: Path) -> tuple[str, ...]:
    """Each within the bounds of the tree's `setup.py`, since a later NumPy breaks the compile."""
    setup = text_of(tree / "tensorflow/tools/pip_package/setup.py")
    listed = re.search(r"(?ms)^REQUIRED_PACKAGES = \[(.*?)^\]", setup)
    stated = []
    for _, text in re.findall(r"""(?m)^\s*(['"])(.+)\1,""", listed[1] if listed else ""):
        with contextlib.suppress(InvalidRequirement):
            stated.append(Requirement(text))
    wanted = [each for each in stated if canonicalize_name(each.name) in (*_ALWAYS, *_IF_NAMED)]
    return tuple(sorted({*_ALWAYS, *map(str, wanted)}))


def release_day(version: Version, index: Index) -> datetime.date | None:
    """When that release came out, or else the first one after it."""
    later = [
        (file.version, file.uploaded.date())
        for file in index.wheels("tensorflow")
        if file.version >= version and file.uploaded
    ]
    return min(later)[1] if later else None
