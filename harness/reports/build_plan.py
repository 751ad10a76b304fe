"""The plan of a source build for a terminal."""

import shlex
from pathlib import Path

from rich.console import Console

from harness.builds.compiling.plan import Plan
from harness.reports.builds import print_row


def print_build_plan(out: Console, plan: Plan, cache: Path, destination: Path) -> None:
    dated = f", with packages as of {plan.packages_as_of}" if plan.packages_as_of else ""
    rows = {
        "tree": f"{plan.tree}, {plan.version or 'no version'}, {plan.commit or 'no commit'}",
        "image": f"dockerfiles/build on {plan.image or 'the default base'}",
        "bazel": plan.bazel,
        "python": plan.python + dated,
        "compiler": f"Clang {plan.clang}" if plan.clang else "the image's GCC, or the tree's own",
        "CUDA": plan.cuda or "none",
        "configure": shlex.join(f"{name}={value}" for name, value in plan.variables.items()),
        "command": shlex.join(["bazel", "build", *plan.flags, "--", plan.target]),
        "cache": str(cache),
        "out": str(destination),
    }
    for label, text in rows.items():
        print_row(out, label, text)
    out.print()
