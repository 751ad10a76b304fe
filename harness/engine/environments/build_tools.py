"""Lock the small environment in which a project's build backend runs. It has no TensorFlow."""

import dataclasses
import datetime
import hashlib
import tempfile
from collections.abc import Collection
from pathlib import Path

from packaging.version import Version
from pydantic import ValidationError

from harness import places
from harness.engine.config.column import Column
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact
from harness.engine.environments.lock import Lock, LockRequest
from harness.engine.environments.resolver import best_file, compile_folder
from harness.engine.environments.uv import Uv
from harness.errors import Fault
from harness.files import write_text

PYTHON = "3.11"
"""The last with `distutils` and `imp`, which older setup.py files import."""
_WITH_PKG_RESOURCES = "setuptools<80"


def tools_column(platform: Platform, requirements: Collection[str]) -> Column:
    column = Column(Exact(Version("0.0.0")), platform, python=PYTHON)
    return dataclasses.replace(column, requirements=tuple(sorted(requirements)))


def lock_tools(column: Column, uv: Uv) -> Lock:
    """The newest versions on the day of first use. They are kept, so later runs need no network."""
    name = hashlib.sha256(column.name.encode()).hexdigest()[:16]
    file = places.cache() / "locks" / f"build-tools-{name}.json"
    try:
        return Lock.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        lock = _resolve(column, uv)
    write_text(file, lock.text())
    return lock


def _resolve(column: Column, uv: Uv) -> Lock:
    from harness.engine.environments import conda  # Loads rattler, which a warm run never needs.

    interpreter = conda.solve(PYTHON, (), column.target)
    python = next(package.version for package in interpreter if package.name == "python")
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as name:
        folder = Path(name)
        (folder / "in.txt").write_text("\n".join(column.requirements), "utf-8")
        (folder / "older.txt").write_text(_WITH_PKG_RESOURCES, "utf-8")
        try:
            entries = compile_folder(folder, python, column.target, ["--constraints=older.txt"], uv)
        except Fault:
            entries = compile_folder(folder, python, column.target, [], uv)
    return Lock(
        request=LockRequest.of(column),
        distribution="setuptools",
        as_of=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        settled=True,
        conda=interpreter,
        packages=tuple(best_file(entry, python, column.target) for entry in entries),
    )
