"""`check-build` and `build`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

from harness.cli import flags, output
from harness.cli.flags import AnswerFlags, Takes, argument, option, switch
from harness.engine.config.options import Options, Request
from harness.errors import parsed
from harness.render.document import Document

T = TypeVar("T")


def check_build_command(
    target: Annotated[
        str,
        argument(
            "TARGET",
            "A wheel, a library, a Python, an environment, a source tree or its archive, "
            "or docker:IMAGE.",
        ),
    ],
    bazel_flags: Annotated[
        flags.Values,
        argument("[-- BAZEL_FLAGS]", "For a tree: other flags that you plan."),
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
    *,
    request: Annotated[
        Request,
        Takes(
            env=("NAME[=VALUE]", "Set a variable for the build; repeatable."),
            backend=("auto|docker|local", "Where a wheel runs."),
            timeout=("SECONDS", "For running the build; default 300."),
        ),
    ],
    files: AnswerFlags,
) -> None:
    from harness.render.terminal import console
    from harness.tools.check_build.check import BuildQuestion, check_build

    asked = BuildQuestion(
        target,
        require=require or (),
        static=static,
        bucket=bucket,
        options=Options.of(request),
        config=config or (),
        define=define or (),
        bazel_flags=bazel_flags or (),
        platform=platform,
        ask_bazel=ask_bazel,
        bazel=bazel,
        library=library or (),
    )
    output.send(check_build(asked, console(errors=True).print), files)


def build_command(
    tree: Annotated[Path, argument("SOURCE_TREE", "It is never written to.")],
    bazel_flags: Annotated[flags.Values, argument("[-- BAZEL_FLAGS]", "For `bazel build`.")] = None,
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
    distdir: Annotated[
        str | None, option("--distdir", "DIR", "Archives that Bazel takes instead of downloading.")
    ] = None,
    without_gs: Annotated[bool, switch("--without-gs", "Build even if gs:// is off.")] = False,
    offline: Annotated[bool, switch("--offline", "Give the container no network.")] = False,
    static: Annotated[bool, switch("--static", "Check the wheel by reading it only.")] = False,
    dry_run: Annotated[bool, switch("--dry-run", "Prove the plan, and build nothing.")] = False,
    *,
    given: Annotated[Request, Takes(env=("NAME[=VALUE]", "For configure and Bazel; repeatable."))],
) -> None:
    """It is experimental."""
    from harness.engine.config.axes import parse_python
    from harness.render.terminal import console
    from harness.tools.build import plan
    from harness.tools.build.pipeline import BuildObserver, build
    from harness.tools.check_build.source.conda_tools import parse_bazel

    def read(flag: str, parse: Callable[[str], T], text: str | None) -> T | None:
        return None if text is None else parsed(flag, parse, text)

    passed = Options.of(given)
    asked = plan.BuildRequest(
        bazel=read("--bazel", parse_bazel, bazel),
        python=read("--python", parse_python, python),
        cuda=read("--cuda", plan.parse_toolkit, cuda),
        cudnn=read("--cudnn", plan.parse_cudnn, cudnn),
        compute_capabilities=read("--compute-capabilities", plan.parse_capabilities, capabilities),
        image=image,
        flags=bazel_flags or (),
        variables=passed.variables,
        secrets=passed.secrets,
        distdir=read("--distdir", plan.parse_distdir, distdir),
        out=out,
        without_gs=without_gs,
        offline=offline,
        static=static,
        dry_run=dry_run,
    )
    observer = BuildObserver(
        notify=console(errors=True).print,
        say=lambda block: output.show(Document(command="build", answer=[block])),
        show=lambda text: print(text, end="", file=sys.stderr, flush=True),
    )
    if answer := build(tree, asked, observer):
        output.send(answer, AnswerFlags())
