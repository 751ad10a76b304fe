"""A build's answer, and the plan of a source build, for a terminal."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from harness import logs
from harness.tools.check_build.answer import (
    BuildAnswer,
    BuildKind,
    Capability,
    Identity,
    Plugin,
    Status,
)

if TYPE_CHECKING:
    from harness.tools.build.plan import BuildPlan

_STYLES = {
    Status.YES: "bold green",
    Status.NO: "bold red",
    Status.PARTIAL: "bold yellow",
    Status.UNKNOWN: "bold magenta",
}


def print_answer(out: Console, answer: BuildAnswer, required: list[str]) -> None:
    """`gs` and what is required are explained. The other schemes get a line each."""
    out.print(logs.printable(f"{answer.target} ({answer.kind})\n"))
    for name, capability in answer.capabilities.items():
        print_capability(out, name, capability, explained=name in ("gs", "bucket", *required))
    out.print()
    for label, text in _rows(answer):
        print_row(out, label, text)
    out.print()
    for note in answer.notes:
        out.print(logs.printable(note))
    if "bucket" not in answer.capabilities:
        out.print("This tests the build, not your access to a bucket; --bucket tries that.")


def print_capability(out: Console, name: str, capability: Capability, *, explained: bool) -> None:
    status = (capability.status, _STYLES[capability.status])
    label = name if name == "bucket" else f"{name}://"
    out.print(Text.assemble(f"{label:<10}", status, f" ({_how(capability)})"))
    if explained:
        for line in capability.evidence:
            print_row(out, "", f"- {line}")
        if capability.advice:
            print_row(out, "", f"Fix: {capability.advice}")


def print_row(out: Console, label: str, text: str) -> None:
    out.print(f"{label:<10}{logs.one_line(text, 4000)}")


def _how(capability: Capability) -> str:
    if capability.read is None:
        return capability.method
    if capability.read is capability.status:
        return "read and run"
    return f"run; reading alone gave {capability.read}"


def _rows(answer: BuildAnswer) -> Iterator[tuple[str, str]]:
    build = answer.build
    known = {
        "version": build.version,
        "revision": build.git_revision,
        "compiler": build.compiler,
        "platform": build.platform,
        "python": build.python,
        "CUDA": _cuda(build),
        "stand-ins": ", ".join(answer.emulation),
    }
    yield from ((label, text) for label, text in known.items() if text)
    yield from (("plugin", _plugin(plugin)) for plugin in answer.plugins)
    was_imported = answer.kind in (BuildKind.ENVIRONMENT, BuildKind.IMAGE) or answer.emulation
    if was_imported and build.version and not answer.plugins:
        yield "plugin", "tensorflow-io is not installed"
    for name, value in answer.variables.items():
        state = "not set" if value is None else f"set to '{value}'"
        yield "variable", f"{name}=1 switches the built-in clients off; it is {state}"


def _cuda(build: Identity) -> str | None:
    if not build.cuda_build:
        return None if build.cuda_build is None else "none"
    capabilities = " ".join(build.compute_capabilities or ()) or "not recorded"
    return (
        f"{build.cuda or 'version not recorded'}, cuDNN {build.cudnn or 'not recorded'}, "
        f"compute capabilities {capabilities}"
    )


def _plugin(plugin: Plugin) -> str:
    states = {True: "loads", False: f"does not load: {plugin.detail}", None: "is installed"}
    return " ".join(filter(None, (plugin.name, plugin.version, states[plugin.loads])))


def print_build_plan(out: Console, plan: "BuildPlan", cache: Path, destination: Path) -> None:
    dated = f", with packages as of {plan.packages_as_of}" if plan.packages_as_of else ""
    rows = {
        "tree": f"{plan.tree}, {plan.version or 'no version'}, {plan.commit or 'no commit'}",
        "image": f"dockerfiles/build on {plan.image or 'the default base'}",
        "bazel": plan.bazel,
        "python": plan.python + dated,
        "compiler": _compiler(plan),
        "CUDA": plan.cuda or "none",
        "configure": shlex.join(f"{name}={value}" for name, value in plan.variables.items()),
        "command": shlex.join(["bazel", "build", *plan.flags, "--", plan.target]),
        "cache": str(cache),
        "out": str(destination),
    }
    for label, text in rows.items():
        print_row(out, label, text)
    out.print()


def _compiler(plan: "BuildPlan") -> str:
    if plan.own_compiler:
        return "the tree downloads its own, unless --config=clang_local"
    return f"Clang {plan.clang}" if plan.clang else "the image's GCC"
