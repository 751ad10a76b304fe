"""Check a target: read what can be read, run what can be run, and put the two together.

What running needs is imported where it is used, so that reading a wheel stays quick.
"""

import contextlib
import functools
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from harness.engine.config.options import DEFAULT_TIMEOUT, BackendChoice
from harness.engine.config.platforms import Platform, host_platform
from harness.errors import Fault, Unavailable, Uncontained, UsageError
from harness.tools.check_build.answer import SWITCH, Answer, BuildKind, Capability, Method, Status
from harness.tools.check_build.probe.running import run_probe
from harness.tools.check_build.probe.verdict import judge_bucket
from harness.tools.check_build.source.archive import unpack_tree
from harness.tools.check_build.source.reading import read_tree
from harness.tools.check_build.static import reading
from harness.tools.check_build.static.library import read_library
from harness.tools.check_build.static.wheel import open_wheel
from harness.tools.check_build.targets import NamedBuild

if TYPE_CHECKING:
    from harness.tools.check_build.asking import BazelQuestion


@dataclass(frozen=True)
class CheckOptions:
    notify: Callable[[str], None]
    static: bool = False
    backend: BackendChoice = BackendChoice.AUTO
    timeout: float = DEFAULT_TIMEOUT
    variables: Mapping[str, str] = field(default_factory=dict)
    bucket: str | None = None

    @property
    def with_switch(self) -> dict[str, str]:
        """The switch counts where the shell has it, as it will when the user runs the build."""
        return {name: os.environ[name] for name in {SWITCH} & set(os.environ)} | {**self.variables}


def check_build(
    target: NamedBuild,
    how: CheckOptions,
    bazel_flags: Sequence[str],
    platform: Platform | None,
    question: "BazelQuestion | None" = None,
) -> Answer:
    """The flags and the platform are those that a source tree will be built with."""
    is_tree = target.kind is BuildKind.SOURCE
    _check_bucket(how.bucket, runs=not (how.static or is_tree or target.kind is BuildKind.LIBRARY))
    if is_tree:
        return _source(target, how, bazel_flags, platform or host_platform(), question)
    if bazel_flags or platform or question:
        flag = bazel_flags[0] if bazel_flags else "--platform" if platform else "--ask-bazel"
        raise UsageError(f"{flag} applies only to a source tree.")
    return check_built(target, how)


def check_built(target: NamedBuild, how: CheckOptions) -> Answer:
    checks = {
        BuildKind.WHEEL: _wheel,
        BuildKind.LIBRARY: _library,
        BuildKind.ENVIRONMENT: _environment,
        BuildKind.IMAGE: _image,
    }
    answer = checks[target.kind](target, how)
    if how.bucket and "bucket" not in answer.capabilities:
        reason = f"{how.bucket} was not read, because this build does not run natively here"
        unread = Capability(status=Status.UNKNOWN, method=Method.RUN, evidence=(reason,))
        return _with_bucket(answer, unread)
    return answer


def combine(read: Answer, run: Answer) -> Answer:
    """Running has the last word: code that is there but cannot be shown to work is not a yes."""
    capabilities = {}
    for name, ran in run.capabilities.items():
        seen = read.capabilities[name]
        update = {"evidence": (*ran.evidence, *seen.evidence), "read": seen.status}
        capabilities[name] = ran.model_copy(update=update)
    return run.model_copy(
        update={
            "capabilities": capabilities,
            "build": run.build.over(read.build),
            "variables": read.variables | run.variables,
        }
    )


def _source(
    target: NamedBuild,
    how: CheckOptions,
    flags: Sequence[str],
    platform: Platform,
    question: "BazelQuestion | None",
) -> Answer:
    if question and how.static:
        raise UsageError("--ask-bazel runs the tree's rules, and --static runs nothing.")
    if question and platform is not host_platform():
        raise UsageError(f"--ask-bazel answers for this machine, which is not {platform}.")
    with _tree_of(target.path) as tree:
        answer = read_tree(tree, flags, platform)
        if question:
            from harness.tools.check_build.asking import ask_bazel

            answer = ask_bazel(tree, flags, question, answer, how.variables, how.notify)
    return answer.model_copy(update={"target": str(target.path)})


@contextlib.contextmanager
def _tree_of(path: Path) -> Iterator[Path]:
    if path.is_dir():
        yield path
        return
    from harness.engine.environments.scratch import open_scratch

    with open_scratch() as scratch:
        yield unpack_tree(path, scratch.new_folder("tree"))


def _library(target: NamedBuild, how: CheckOptions) -> Answer:
    return read_library(target.path, how.with_switch)


def _wheel(target: NamedBuild, how: CheckOptions) -> Answer:
    with open_wheel(Path(target.name)) as wheel:
        read = reading.read_wheel(wheel, how.with_switch)
        if read is None:
            return reading.read_stub(wheel)
    if how.static:
        return read
    try:
        return _run_wheel(target, wheel.platform, read, how)
    except (Unavailable, Uncontained, Fault) as obstacle:
        if isinstance(obstacle, Fault) and how.backend is not BackendChoice.AUTO:
            raise
        return read.noting(f"The wheel was read and not run: {str(obstacle).rstrip('.')}.")


def _run_wheel(
    target: NamedBuild, platform: Platform | None, read: Answer, how: CheckOptions
) -> Answer:
    from harness.engine.environments.scratch import open_scratch
    from harness.tools.check_build.probe.installed import InstalledWheel

    with open_scratch() as scratch:
        installed = InstalledWheel(target.path, platform, how.backend, scratch, how.notify)
        probe = functools.partial(installed.probe, how.timeout)
        answer = combine(read, run_probe(probe, target.name, BuildKind.WHEEL, how.with_switch))
        if installed.emulation:
            return answer.model_copy(update={"emulation": (installed.emulation, *answer.emulation)})
        if how.bucket and platform is host_platform():
            return _try_bucket(answer, installed.own_python(), how)
        return answer


def _environment(target: NamedBuild, how: CheckOptions) -> Answer:
    if how.static:
        return reading.read_environment(target.prefix, how.with_switch)
    if target.path.suffix.lower() == ".exe" and sys.platform != "win32":
        read = reading.read_environment(target.prefix, how.with_switch)
        return read.noting("The environment was read and not run: its Python is for Windows.")
    from harness.tools.check_build.probe.python import probe_python

    probe = functools.partial(probe_python, target.path, how.timeout)
    answer = run_probe(probe, target.name, BuildKind.ENVIRONMENT, how.variables)
    return _try_bucket(answer, target.path, how)


def _image(target: NamedBuild, how: CheckOptions) -> Answer:
    if how.static or how.bucket:
        flag = "--static" if how.static else "--bucket"
        raise UsageError(f"{flag} does not apply to an image, which is run with no network.")
    from harness.engine.backends.docker import Docker
    from harness.tools.check_build.probe.image import ensure_image, probe_image

    try:
        engine = Docker(how.notify)
    except Fault as fault:
        raise Fault(f"The image cannot be checked: {fault}.") from fault
    ensure_image(engine, target.name)
    probe = functools.partial(probe_image, engine, target.name, how.timeout)
    return run_probe(probe, f"docker:{target.name}", BuildKind.IMAGE, how.variables)


def _try_bucket(answer: Answer, python: Path, how: CheckOptions) -> Answer:
    if not how.bucket:
        return answer
    from harness.tools.check_build.probe.python import read_bucket

    transcript = read_bucket(python, how.timeout, how.variables, how.bucket)
    return _with_bucket(answer, judge_bucket(transcript, how.bucket))


def _with_bucket(answer: Answer, bucket: Capability) -> Answer:
    return answer.model_copy(update={"capabilities": answer.capabilities | {"bucket": bucket}})


def _check_bucket(bucket: str | None, *, runs: bool) -> None:
    if bucket is not None and not re.match(r"gs://[a-z0-9][a-z0-9._-]*(/|$)", bucket):
        raise UsageError(f"--bucket: write '{bucket}' as gs://BUCKET or gs://BUCKET/PATH.")
    if bucket and not runs:
        raise UsageError(
            "--bucket needs a build that is run: not a tree or a library, nor --static."
        )
