"""What `check-build` says, and what `build` says of its plan."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from harness.render.document import Document, Fact, Facts, Item, Items, Line, Tone, inline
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

_LABEL_WIDTH = 10
_TONES = {
    Status.YES: Tone.GOOD,
    Status.NO: Tone.BAD,
    Status.PARTIAL: Tone.WARNING,
    Status.UNKNOWN: Tone.UNKNOWN,
}
_VERDICTS = {
    Status.YES: "This build supports {}.",
    Status.NO: "This build does not support {}.",
    Status.PARTIAL: "This build supports {} only in part.",
    Status.UNKNOWN: "Whether this build supports {} is not known.",
}
_OF_THE_BUCKET = {Status.YES: "The bucket was read.", Status.NO: "The bucket could not be read."}


def document(answer: BuildAnswer) -> Document:
    """`gs` and what is required are explained. The other schemes get a line each."""
    asked = ("gs", "bucket", *answer.required)
    items = [
        _item(name, each, is_explained=name in asked) for name, each in answer.capabilities.items()
    ]
    notes = list(answer.notes)
    if "bucket" not in answer.capabilities:
        notes.append("This tests the build, not your access to a bucket; --bucket tries that.")
    title = f"{answer.target} ({answer.kind})"
    return Document(
        command="check-build",
        title=title,
        opening=title,
        answer=[
            _verdict(name, each) for name, each in answer.capabilities.items() if name in asked
        ],
        next_steps=[*map(Line, notes)],
        evidence=[Items(items, _LABEL_WIDTH), rows(*_rows(answer))],
    )


def explained(name: str, capability: Capability) -> Items:
    return Items([_item(name, capability, is_explained=True)], _LABEL_WIDTH)


def rows(*labelled: tuple[str, str]) -> Facts:
    return Facts([Fact(label, inline(text)) for label, text in labelled], _LABEL_WIDTH)


def _verdict(name: str, capability: Capability) -> Line:
    if name == "bucket":
        said = _OF_THE_BUCKET.get(capability.status, "Whether the bucket can be read is not known.")
    else:
        said = _VERDICTS[capability.status].format(f"{name}://")
    return Line(said, _TONES[capability.status], is_bold=True)


def _item(name: str, capability: Capability, *, is_explained: bool) -> Item:
    return Item(
        f"{capability.status} ({_how(capability)})",
        [f"Fix: {capability.advice}"] if is_explained and capability.advice else [],
        name if name == "bucket" else f"{name}://",
        _TONES[capability.status],
        capability.evidence if is_explained else (),
    )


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


def planned(plan: "BuildPlan", cache: Path, destination: Path) -> Facts:
    dated = f", with packages as of {plan.packages_as_of}" if plan.packages_as_of else ""
    known = {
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
    return rows(*known.items())


def _compiler(plan: "BuildPlan") -> str:
    if plan.own_compiler:
        return "the tree downloads its own, unless --config=clang_local"
    return f"Clang {plan.clang}" if plan.clang else "the image's GCC"
