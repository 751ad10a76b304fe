"""Check a target: read what can be read, run what can be run, and put the two together.

What running needs is imported where it is used, so that reading a wheel stays quick.
"""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.engine.config.options import BackendChoice, Options
from harness.engine.config.platforms import Platform, host_platform, parse_platform
from harness.engine.config.releases import AsIs, parse_image, parse_wheel, prefix_of, python_in
from harness.engine.judging.masking import Mask
from harness.errors import Fault, Unavailable, Uncontained, UsageError, nearest, parsed
from harness.tools.check_build import static
from harness.tools.check_build.answer import (
    SCHEMES,
    SWITCH,
    BuildAnswer,
    BuildKind,
    Status,
    by_running,
)
from harness.tools.check_build.contents import open_wheel
from harness.tools.check_build.source.archive import is_source_archive, unpack_tree
from harness.tools.check_build.source.conditions import Planned, plan_tree
from harness.tools.check_build.source.tree import is_source_tree
from harness.tools.check_build.source.verdict import read_tree

_LIBRARY_NAME = re.compile(r".+\.(so|dylib|dll|pyd)(\.\d+)*", re.IGNORECASE)
_KINDS = (
    "Name a wheel, a library, a Python, an environment's folder, a source tree or its archive, or "
    "docker:IMAGE."
)

Notify = Callable[[str], None]


@dataclass(frozen=True)
class BuildQuestion:
    """Each field is the argument or the flag of `check-build` that has its name, as typed."""

    target: str
    require: Sequence[str] = ()
    static: bool = False
    bucket: str | None = None
    options: Options = field(default_factory=Options)
    """For `--env`, `--backend` and `--timeout`."""

    # For a source tree.
    config: Sequence[str] = ()
    define: Sequence[str] = ()
    bazel_flags: Sequence[str] = ()
    platform: str | None = None
    ask_bazel: bool = False
    bazel: str | None = None
    library: Sequence[str] = ()

    @property
    def planned_flags(self) -> list[str]:
        configs = [f"--config={name}" for name in self.config]
        return [*configs, *(f"--define={pair}" for pair in self.define), *self.bazel_flags]

    @property
    def switch(self) -> str | None:
        """It counts where the shell has it, as it will when the user runs the build."""
        return self.options.variables.get(SWITCH, os.environ.get(SWITCH))


def check_build(asked: BuildQuestion, notify: Notify) -> BuildAnswer:
    required = _required(asked.require)
    kind, path = _find(asked.target)
    _refuse_wrong_flags(asked, kind)
    match kind:
        case BuildKind.SOURCE:
            answer = _source(path, asked, notify)
        case BuildKind.LIBRARY:
            answer = static.read_library(path, asked.switch)
        case BuildKind.WHEEL:
            answer = _wheel(path, asked, notify)
        case BuildKind.ENVIRONMENT:
            answer = _environment(path, asked, notify)
        case BuildKind.IMAGE:
            answer = _image(asked, notify)
    if asked.bucket and "bucket" not in answer.capabilities:
        reason = f"{asked.bucket} was not read, because this build does not run natively here"
        answer = answer.with_capabilities({"bucket": by_running(Status.UNKNOWN, None, reason)})
    mask = Mask(asked.options.secrets.values())  # Evidence quotes what the build printed.
    masked = {
        name: each.model_copy(update={"evidence": tuple(map(mask, each.evidence))})
        for name, each in answer.capabilities.items()
    }
    return answer.model_copy(update={"capabilities": masked, "required": required})


def combine(read: BuildAnswer, run: BuildAnswer) -> BuildAnswer:
    both = {name: run.capabilities[name].over(seen) for name, seen in read.capabilities.items()}
    facts = {"build": run.build.over(read.build), "variables": read.variables | run.variables}
    return run.with_capabilities(both).model_copy(update=facts)


def _required(typed: Sequence[str]) -> tuple[str, ...]:
    names = [name.strip().lower().removesuffix("://") for each in typed for name in each.split(",")]
    for name in names:
        if name not in SCHEMES:
            raise UsageError(f"--require: '{name}' is not a file system. {nearest(name, SCHEMES)}")
    return tuple(names)


def _find(target: str) -> tuple[BuildKind, Path]:
    """Only what is named like a Python is ever run."""
    path = Path(os.path.expanduser(target))
    if target.startswith("docker:"):
        return BuildKind.IMAGE, path
    if target and path.is_dir():
        return _find_in(path)
    if not path.is_file():
        if not (program := shutil.which(target)):
            raise UsageError(f"'{target}' does not exist. {_KINDS}")
        path = Path(program)
    if is_source_archive(path):
        return BuildKind.SOURCE, _absolute(path)
    if _LIBRARY_NAME.fullmatch(path.name):
        return BuildKind.LIBRARY, _absolute(path)
    if path.suffix.lower() in (".whl", ".zip"):
        return BuildKind.WHEEL, path
    is_program = os.access(path, os.X_OK) or path.suffix.lower() == ".exe"
    if is_program and path.name.lower().startswith("python"):
        return BuildKind.ENVIRONMENT, path
    raise UsageError(f"{path} is neither a wheel nor a Python. {_KINDS}")


def _find_in(folder: Path) -> tuple[BuildKind, Path]:
    if is_source_tree(folder):
        return BuildKind.SOURCE, _absolute(folder)
    if python := python_in(folder):
        return BuildKind.ENVIRONMENT, python
    wheel = next(folder.glob("*.whl"), None)
    raise UsageError(
        f"{folder} is not a TensorFlow source tree (it has no tensorflow/ beside a WORKSPACE or "
        f".bazelrc), and holds no Python. {f'Did you mean {wheel}?' if wheel else _KINDS}"
    )


def _absolute(path: Path) -> Path:
    """Links are kept: a virtual environment's Python is a link that leads out of it."""
    return Path(os.path.abspath(path))


def _refuse_wrong_flags(asked: BuildQuestion, kind: BuildKind) -> None:
    if asked.bazel_flags and not (first := asked.bazel_flags[0]).startswith(("-", "//", "@")):
        raise UsageError(f"'{first}' is not a Bazel flag. Check one target at a time.")
    if (asked.bazel or asked.library) and not asked.ask_bazel:
        raise UsageError(f"{'--bazel' if asked.bazel else '--library'} needs --ask-bazel.")
    bucket = asked.bucket
    if bucket is not None and not re.match(r"gs://[a-z0-9][a-z0-9._-]*(/|$)", bucket):
        raise UsageError(f"--bucket: write '{bucket}' as gs://BUCKET or gs://BUCKET/PATH.")
    if bucket and (asked.static or kind in (BuildKind.SOURCE, BuildKind.LIBRARY)):
        raise UsageError(
            "--bucket needs a build that is run: not a tree or a library, nor --static."
        )
    flags = asked.planned_flags
    if kind is not BuildKind.SOURCE and (flags or asked.platform or asked.ask_bazel):
        flag = flags[0] if flags else "--platform" if asked.platform else "--ask-bazel"
        raise UsageError(f"{flag} applies only to a source tree.")
    if kind is BuildKind.IMAGE and (asked.static or bucket):
        flag = "--static" if asked.static else "--bucket"
        raise UsageError(f"{flag} does not apply to an image, which is run with no network.")
    if asked.ask_bazel and asked.static:
        raise UsageError("--ask-bazel runs the tree's rules, and --static runs nothing.")


def _source(path: Path, asked: BuildQuestion, notify: Notify) -> BuildAnswer:
    named = asked.platform
    platform = parsed("--platform", parse_platform, named) if named else host_platform()
    if asked.ask_bazel and platform is not host_platform():
        raise UsageError(f"--ask-bazel answers for this machine, which is not {platform}.")
    with contextlib.ExitStack() as stack:
        tree = path
        if not path.is_dir():
            from harness.engine.environments.scratch import open_scratch

            tree = unpack_tree(path, stack.enter_context(open_scratch()).new_folder("tree"))
        planned = plan_tree(tree, asked.planned_flags, platform)
        answer = _ask_bazel(planned, asked, notify) if asked.ask_bazel else read_tree(planned)
    return answer.model_copy(update={"target": str(path)})


def _ask_bazel(planned: Planned, asked: BuildQuestion, notify: Notify) -> BuildAnswer:
    from harness.tools.check_build.source.conda_tools import parse_bazel
    from harness.tools.check_build.source.cquery import ask_bazel, parse_label

    bazel = parsed("--bazel", parse_bazel, asked.bazel) if asked.bazel else None
    labels = [parsed("--library", parse_label, label) for label in asked.library]
    return ask_bazel(planned, asked.planned_flags, bazel, labels, asked.options.variables, notify)


def _wheel(path: Path, asked: BuildQuestion, notify: Notify) -> BuildAnswer:
    with open_wheel(path) as wheel:
        read = static.read_wheel(wheel, asked.switch)
        if read is None:
            return static.read_stub(wheel)
    if asked.static:
        return read
    try:
        return combine(read, _run_wheel(path, wheel.platform, asked, notify))
    except (Unavailable, Uncontained, Fault) as obstacle:
        if isinstance(obstacle, Fault) and asked.options.backend is not BackendChoice.AUTO:
            raise
        return read.noting(f"The wheel was read and not run: {str(obstacle).rstrip('.')}.")


def _run_wheel(
    path: Path, platform: Platform | None, asked: BuildQuestion, notify: Notify
) -> BuildAnswer:
    from harness.tools.check_build.probe import Probe

    if platform is None:
        raise Unavailable("it is for a platform that the harness does not run")
    try:
        wheel = parse_wheel(path.resolve())
    except ValueError:
        raise Unavailable("it cannot be installed under this file name") from None
    notify(f"Installing {path.name} to run it; --static would only read it.")
    bucket = asked.bucket if platform is host_platform() else None
    return Probe(wheel, asked.options, notify, platform).examine(str(path), BuildKind.WHEEL, bucket)


def _environment(path: Path, asked: BuildQuestion, notify: Notify) -> BuildAnswer:
    python = _absolute(path)
    if asked.static:
        return static.read_environment(prefix_of(python), asked.switch)
    if python.suffix.lower() == ".exe" and sys.platform != "win32":
        read = static.read_environment(prefix_of(python), asked.switch)
        return read.noting("The environment was read and not run: its Python is for Windows.")
    from harness.tools.check_build.probe import Probe

    probe = Probe(AsIs(python=python, is_examined=True), asked.options, notify)
    return probe.examine(str(path), BuildKind.ENVIRONMENT, asked.bucket)


def _image(asked: BuildQuestion, notify: Notify) -> BuildAnswer:
    from harness.tools.check_build.probe import Probe

    build = AsIs(image=parsed("TARGET", parse_image, asked.target), is_examined=True)
    return Probe(build, asked.options, notify).examine(str(build), BuildKind.IMAGE, bucket=None)
