"""`tf-harness build`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from harness.cli import flags
from harness.cli.flags import option, switch
from harness.errors import Exit, parsed
from harness.files import writable

if TYPE_CHECKING:
    from harness.tools.check_build.answer import Answer
    from harness.tools.check_build.compiling.plan import BuildPlan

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
    from harness.engine.environments.index import Index
    from harness.render.builds import print_build_plan
    from harness.render.console import console
    from harness.tools.check_build.compiling import request
    from harness.tools.check_build.compiling.container import BuildFolder
    from harness.tools.check_build.compiling.plan import check_unconfigured, plan_build

    def given(flag: str, parse: Callable[[str], T], text: str | None) -> T | None:
        return None if text is None else parsed(flag, parse, text)

    passed = Options.of(Request(env=env or ()))
    asked = request.BuildRequest(
        bazel=given("--bazel", request.parse_bazel, bazel),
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
    )
    writable(out / "wheel")
    plan = plan_build(tree, asked, Index(console(errors=True).print))
    print_build_plan(console(), plan, BuildFolder.of(plan.tree).folder, out)
    required = [] if without_gs else ["gs"]
    first = check_unconfigured(plan)
    if isinstance(first, str):
        print(f"The check waits for `configure`, which may define this: {first}\n", flush=True)
    else:
        _approve(first, required)
    _prove(plan)
    if not dry_run:
        raise typer.Exit(_build(plan, out, required, network=not offline, static=static))


def _prove(plan: "BuildPlan") -> None:
    from harness.render.builds import print_row
    from harness.render.console import console
    from harness.tools.check_build.compiling.plan import build_platform
    from harness.tools.check_build.compiling.toolchain import prove_toolchain

    out = console()
    prove_toolchain(
        plan, build_platform(), lambda name, version: print_row(out, name, f"{version} can be had")
    )
    out.print()


def _approve(answer: "Answer", required: list[str]) -> None:
    """Unknown does not stop a build, since only the wheel can settle it."""
    from harness.render.builds import print_capability
    from harness.render.console import console

    out = console()
    print_capability(out, "gs", answer.capabilities["gs"], explained=True)
    out.print()
    if answer.exit_code(required) is Exit.SURPRISE:
        out.print("Nothing was compiled. --without-gs builds it anyway.")
        raise typer.Exit(Exit.SURPRISE)


def _build(
    plan: "BuildPlan", out: Path, required: list[str], *, network: bool, static: bool
) -> Exit:
    from harness.render.builds import print_answer
    from harness.render.console import console
    from harness.tools.check_build.answer import BuildKind
    from harness.tools.check_build.check import CheckOptions, check_built
    from harness.tools.check_build.compiling.pipeline import BuildObserver, build_wheel
    from harness.tools.check_build.targets import NamedBuild

    notify = console(errors=True).print
    observer = BuildObserver(
        notify,
        show=lambda text: print(text, end="", file=sys.stderr, flush=True),
        approve=lambda answer: _approve(answer, required),
    )
    wheel, manifest = build_wheel(plan, out, observer, network=network)
    console().print(f"Wrote {wheel} and {manifest.name}.\n")
    answer = check_built(NamedBuild(BuildKind.WHEEL, str(wheel)), CheckOptions(notify, static))
    print_answer(console(), answer, required)
    return answer.exit_code(required)
