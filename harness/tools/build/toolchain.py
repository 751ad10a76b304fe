"""The Bazel, Python and Clang that a build runs with, and whether each can be had."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from harness.engine.config.platforms import Platform
from harness.engine.environments.tags import minor_of
from harness.errors import Fault, Unavailable
from harness.tools.build.plan import BuildPlan
from harness.tools.check_build.source.conda_tools import (
    ANY_PYTHON,
    ToolFolder,
    bazel_release,
    first_offered,
    why_no_bazel,
)
from harness.tools.check_build.source.tree import accepted_bazels

_ANY_BAZEL = "TF_IGNORE_MAX_BAZEL_VERSION"


@dataclass(frozen=True)
class Toolchain:
    """Two folders, because an old Python and a later Bazel need different versions of OpenSSL."""

    python: Path
    tools: Path


def prove_toolchain(plan: BuildPlan, platform: Platform, show: Callable[[str, str], None]) -> None:
    """Show the version that each part resolves to. Then raise for all that cannot be had."""
    obstacles = [_refusal_by_configure(plan)]
    for prefix, shown, explain in (
        (_python(plan, platform), ("python", "numpy"), _no_python),
        (_tools(plan, platform), ("bazel", "clang"), _no_tools),
    ):
        try:
            versions = prefix.versions()
        except Unavailable:
            obstacles.append(explain(plan, platform))
        except Fault as fault:
            obstacles.append(str(fault))
        else:
            for name in shown:
                if name in versions:
                    show(name, versions[name])
    if any(obstacles):
        raise Fault(" ".join(dict.fromkeys(filter(None, obstacles))))


def ensure_toolchain(plan: BuildPlan, platform: Platform) -> Toolchain:
    return Toolchain(tools=_tools(plan, platform).ensure(), python=_python(plan, platform).ensure())


def _python(plan: BuildPlan, platform: Platform) -> ToolFolder:
    return ToolFolder(platform, plan.python, (), plan.packages, plan.packages_as_of)


def _tools(plan: BuildPlan, platform: Platform) -> ToolFolder:
    tools = [] if plan.has_own_bazel else [f"bazel =={plan.bazel}"]
    tools += [f"{name} {plan.clang}.*" for name in ("clang", "clangxx", "lld") if plan.clang]
    return ToolFolder(platform, ANY_PYTHON, tuple(tools))


def _refusal_by_configure(plan: BuildPlan) -> str | None:
    if plan.has_own_bazel:
        return None
    oldest, newest = accepted_bazels(plan.tree)
    version = bazel_release(plan.bazel)
    if oldest and version < Version(oldest):
        return f"The tree's configure refuses Bazel {plan.bazel}: it takes {oldest} or newer."
    if newest and version > Version(newest) and _ANY_BAZEL not in plan.environment:
        return (
            f"The tree's configure refuses Bazel {plan.bazel}: it takes up to {newest}, unless "
            f"--env {_ANY_BAZEL}=1 is given."
        )
    return None


def _no_python(plan: BuildPlan, platform: Platform) -> str:
    minor = minor_of(plan.python)
    nearest = [f"3.{each}" for each in (minor, minor + 1, minor - 1, minor + 2)]
    other = first_offered("python", (f"{each}.*" for each in nearest), platform)
    way = f"Give --python {other.rpartition('.')[0]}." if other else "Choose one with --python."
    return f"conda-forge has no Python {plan.python} for {platform}. {way}"


def _no_tools(plan: BuildPlan, platform: Platform) -> str:
    if not plan.has_own_bazel and not first_offered("bazel", [f"=={plan.bazel}"], platform):
        return why_no_bazel(plan.tree, plan.bazel, platform)
    return (
        f"conda-forge cannot install Clang {plan.clang} with Bazel {plan.bazel} for {platform}. "
        "Give --env TF_NEED_CLANG=0 for the image's GCC."
    )
