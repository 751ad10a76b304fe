"""The record that is written beside a wheel: what it was made from, and with what."""

import datetime
from pathlib import Path

from harness import __version__
from harness.engine.results.record import Record
from harness.files import sha256_of
from harness.tools.check_build.compiling.plan import BuildPlan
from harness.tools.check_build.source.layout import text_of

FORMAT = 1


class Manifest(Record):
    format: int = FORMAT
    harness: str = __version__
    built: datetime.datetime
    wheel: str
    sha256: str
    version: str | None
    commit: str | None
    modified: bool | None
    """Whether the tree differed from its commit."""
    target: str
    flags: tuple[str, ...]
    configure: dict[str, str]
    toolchain: dict[str, str]
    """As each tool reported itself in the container."""


def describe(wheel: Path, plan: BuildPlan, image: str, results: Path, modified: bool) -> Manifest:
    sha256 = sha256_of(wheel)
    tools = {
        file.stem: text_of(file).partition("\n")[0] for file in sorted(results.glob("*.version"))
    }
    return Manifest(
        built=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        wheel=wheel.name,
        sha256=sha256,
        version=plan.version,
        commit=plan.commit,
        modified=modified if plan.commit else None,
        target=plan.target,
        flags=plan.flags,
        configure=plan.variables,
        toolchain=tools | {"image": image} | ({"base": plan.image} if plan.image else {}),
    )
