"""`tf-harness check-build`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import option, switch
from harness.engine.config.options import DEFAULT_TIMEOUT, BackendChoice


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
    from harness.render.builds import print_answer
    from harness.render.console import console
    from harness.tools.check_build.check import BuildQuestion, check_build

    asked = BuildQuestion(
        target,
        require=require or (),
        static=static,
        bucket=bucket,
        env=env or (),
        backend=backend,
        timeout=timeout,
        config=config or (),
        define=define or (),
        bazel_flags=bazel_flags or (),
        platform=platform,
        ask_bazel=ask_bazel,
        bazel=bazel,
        library=library or (),
    )
    answer = check_build(asked, console(errors=True).print)
    writing.emit_json(json, answer)
    print_answer(writing.console_beside(json), answer, list(answer.required))
    raise typer.Exit(answer.exit_code)
