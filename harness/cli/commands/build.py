"""`tf-harness build`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from harness.cli import flags
from harness.cli.flags import option, switch
from harness.errors import parsed

T = TypeVar("T")


def command(
    tree: Annotated[Path, typer.Argument(metavar="SOURCE_TREE", help="It is never written to.")],
    bazel_flags: Annotated[
        flags.Values, typer.Argument(metavar="[-- BAZEL_FLAGS]", help="For `bazel build`.")
    ] = None,
    cuda: Annotated[str | None, option("--cuda", "V", "none, tested, or a version.")] = None,
    cudnn: Annotated[str | None, option("--cudnn", "V", "Such as 7.6.5.")] = None,
    capabilities: Annotated[
        str | None, option("--compute-capabilities", "LIST", "Such as 6.1,7.5.")
    ] = None,
    python: Annotated[str | None, option("--python", "V", "Default: the tree's usual.")] = None,
    bazel: Annotated[
        str | None, option("--bazel", "V|PATH", "Default: the tree's .bazelversion.")
    ] = None,
    image: Annotated[str | None, option("--image", "BASE", "The container's base image.")] = None,
    out: Annotated[Path, option("--out", "DIR", "For the wheel; default ./dist.")] = Path("dist"),
    env: Annotated[
        flags.Values, option("--env", "NAME[=VALUE]", "For configure and Bazel; repeatable.")
    ] = None,
    distdir: Annotated[
        str | None, option("--distdir", "DIR", "Archives that Bazel takes instead of downloading.")
    ] = None,
    without_gs: Annotated[bool, switch("--without-gs", "Build even if gs:// is off.")] = False,
    offline: Annotated[bool, switch("--offline", "Give the container no network.")] = False,
    static: Annotated[bool, switch("--static", "Check the wheel by reading it only.")] = False,
    dry_run: Annotated[bool, switch("--dry-run", "Prove the plan, and build nothing.")] = False,
) -> None:
    """Compile a source tree into a wheel in a container, and check it. Experimental."""
    from harness.engine.config.axes import parse_python
    from harness.engine.config.options import Options, Request
    from harness.render.builds import print_answer, print_build_plan, print_capability, print_row
    from harness.render.console import console
    from harness.tools.build import request
    from harness.tools.build.pipeline import BuildObserver, build
    from harness.tools.check_build.source.conda_tools import parse_bazel

    def given(flag: str, parse: Callable[[str], T], text: str | None) -> T | None:
        return None if text is None else parsed(flag, parse, text)

    passed = Options.of(Request(env=env or ()))
    asked = request.BuildRequest(
        bazel=given("--bazel", parse_bazel, bazel),
        python=given("--python", parse_python, python),
        cuda=given("--cuda", request.parse_toolkit, cuda),
        cudnn=given("--cudnn", request.parse_cudnn, cudnn),
        compute_capabilities=given(
            "--compute-capabilities", request.parse_capabilities, capabilities
        ),
        image=image,
        flags=bazel_flags or (),
        variables=passed.variables,
        secrets=passed.secrets,
        distdir=given("--distdir", request.parse_distdir, distdir),
        out=out,
        without_gs=without_gs,
        offline=offline,
        static=static,
        dry_run=dry_run,
    )
    shown = console()
    observer = BuildObserver(
        notify=console(errors=True).print,
        planned=lambda plan, folder: print_build_plan(shown, plan, folder, out),
        foreseen=lambda gs: print_capability(shown, "gs", gs, explained=True),
        resolved=lambda name, version: print_row(shown, name, f"{version} can be had"),
        show=lambda text: print(text, end="", file=sys.stderr, flush=True),
    )
    if answer := build(tree, asked, observer):
        print_answer(shown, answer, list(answer.required))
        raise typer.Exit(answer.exit_code)
