"""`tf-harness check-build`."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import flags
from harness.cli.flags import option, switch
from harness.engine.config.options import DEFAULT_TIMEOUT, BackendChoice, Options, Request
from harness.errors import UsageError, nearest, parsed

if TYPE_CHECKING:
    from harness.tools.check_build.asking import BazelQuestion


def command(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET",
            help="A wheel, a library, a Python, an environment, a source tree or its archive, "
            "or docker:IMAGE.",
        ),
    ],
    bazel_flags: Annotated[
        flags.Values,
        typer.Argument(metavar="[-- BAZEL_FLAGS]", help="For a tree: other flags that you plan."),
    ] = None,
    require: Annotated[
        flags.Values, option("--require", "gs|s3|hdfs", "Exit 1 if it is no or partial.")
    ] = None,
    static: Annotated[bool, switch("--static", "Only read: install and run nothing.")] = False,
    config: Annotated[
        flags.Values, option("--config", "NAME", "For a tree: a Bazel config that you plan.")
    ] = None,
    define: Annotated[
        flags.Values, option("--define", "K=V", "For a tree: a define, applied after --config.")
    ] = None,
    platform: Annotated[
        str | None, option("--platform", "P", "For a tree: where it is built; default here.")
    ] = None,
    ask_bazel: Annotated[
        bool, switch("--ask-bazel", "For a tree: have Bazel answer, by cquery. It downloads.")
    ] = False,
    bazel: Annotated[
        str | None, option("--bazel", "V|PATH", "The Bazel to ask; default that on PATH.")
    ] = None,
    library: Annotated[
        flags.Values, option("--library", "LABEL", "What to ask Bazel about; default the core.")
    ] = None,
    bucket: Annotated[
        str | None, option("--bucket", "gs://...", "Also read this, with your own credentials.")
    ] = None,
    env: Annotated[
        flags.Values, option("--env", "NAME[=VALUE]", "Set a variable for the build; repeatable.")
    ] = None,
    backend: Annotated[
        BackendChoice,
        option("--backend", "auto|docker|local", "Where a wheel runs.", case_sensitive=False),
    ] = BackendChoice.AUTO,
    timeout: Annotated[
        float, option("--timeout", "SECONDS", "For running the build; default 300.")
    ] = DEFAULT_TIMEOUT,
    json: flags.JsonFile = None,
) -> None:
    """Say whether a build of TensorFlow supports gs://, why not, and what to change."""
    from harness.cli import writing
    from harness.engine.config.platforms import parse_platform
    from harness.engine.judging.masking import Mask
    from harness.render.builds import print_answer
    from harness.render.console import console
    from harness.tools.check_build.answer import SCHEMES
    from harness.tools.check_build.check import CheckOptions, check_build
    from harness.tools.check_build.targets import find_target

    required = read_required(require, SCHEMES)
    if not 0 < timeout < math.inf:
        raise UsageError("--timeout: give a number of seconds above 0.")
    if bazel_flags and not bazel_flags[0].startswith(("-", "//", "@")):
        raise UsageError(f"'{bazel_flags[0]}' is not a Bazel flag. Check one target at a time.")
    planned = [f"--config={name}" for name in config or ()]
    planned += [f"--define={pair}" for pair in define or ()] + (bazel_flags or [])
    where = parsed("--platform", parse_platform, platform) if platform else None
    passed = Options.of(Request(env=env or ()))
    notify = console(errors=True).print
    how = CheckOptions(notify, static, backend, timeout, passed.variables, bucket)
    if (bazel or library) and not ask_bazel:
        raise UsageError(f"{'--bazel' if bazel else '--library'} needs --ask-bazel.")
    question = _question(bazel, library or []) if ask_bazel else None
    answer = check_build(find_target(target), how, planned, where, question)
    answer = answer.masked(Mask(passed.secrets.values()))
    writing.emit_json(json, answer)
    print_answer(writing.console_beside(json), answer, required)
    raise typer.Exit(answer.exit_code(required))


def _question(bazel: str | None, libraries: list[str]) -> "BazelQuestion":
    from harness.tools.check_build.asking import BazelQuestion
    from harness.tools.check_build.compiling.request import parse_bazel, parse_label

    return BazelQuestion(
        parsed("--bazel", parse_bazel, bazel) if bazel else None,
        [parsed("--library", parse_label, label) for label in libraries],
    )


def read_required(values: flags.Values, known: tuple[str, ...]) -> list[str]:
    names = [name for value in values or () for name in value.split(",")]
    names = [name.strip().lower().removesuffix("://") for name in names]
    for name in names:
        if name not in known:
            raise UsageError(f"--require: '{name}' is not a file system. {nearest(name, known)}")
    return names
