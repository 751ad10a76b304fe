"""The answer for a source tree, with the flags that the user plans to build it with."""

from collections.abc import Sequence
from pathlib import Path

from harness.builds import advice
from harness.builds.answer import (
    SCHEMES,
    Answer,
    BuildKind,
    Capability,
    Identity,
    Method,
    Status,
    all_unknown,
)
from harness.builds.source import revision
from harness.builds.source.bazelrc import RcFiles, read_rc_files
from harness.builds.source.conditions import Planned
from harness.builds.source.deciding import Decision, decide, mending_define
from harness.builds.source.layout import CONFIGURED
from harness.builds.source.options import BazelOptions, effective_options
from harness.builds.source.starlark import Unreadable
from harness.config.platforms import Platform

_OFF_SWITCHES = {"gs": "no_gcp_support", "s3": "no_aws_support", "hdfs": "no_hdfs_support"}


def read_tree(
    tree: Path, flags: Sequence[str], platform: Platform, *, users_rc: bool = True
) -> Answer:
    rc = read_rc_files(tree, users_too=users_rc)
    planned = Planned(tree, effective_options(rc, flags, platform.system), platform)
    if rc.unread:
        reason = f"{rc.unread[0]} imports a file only under some versions of Bazel"
        capabilities = all_unknown(Method.READ, reason, advice.AFTER_BUILDING)
    else:
        capabilities = {scheme: _judge(planned, scheme) for scheme in SCHEMES}
    return Answer(
        target=str(tree),
        kind=BuildKind.SOURCE,
        capabilities=capabilities,
        build=_identity(planned),
        notes=_notes(tree, rc),
    )


def _judge(planned: Planned, scheme: str) -> Capability:
    try:
        decision = decide(planned, scheme)
    except Unreadable as unreadable:
        return _read(Status.UNKNOWN, advice.AFTER_BUILDING, str(unreadable))
    keys = dict.fromkeys(define.partition("=")[0] for define in decision.defines)
    evidence = [decision.evidence]
    evidence += [
        option.origin if (option := planned.options.define(key)) else f"{key} is not defined"
        for key in keys
    ]
    if not decision.linked:
        return _read(Status.NO, _fix(planned, scheme, decision), *evidence)
    if (off := _OFF_SWITCHES[scheme]) not in keys and (ignored := planned.options.define(off)):
        evidence.append(f"{ignored.origin} has no effect: the select does not ask about it")
    if doubt := _doubt_of_gfile(planned):
        return _read(Status.UNKNOWN, advice.AFTER_BUILDING, *evidence, doubt)
    return _read(Status.YES, None, *evidence)


def _doubt_of_gfile(planned: Planned) -> str | None:
    """Without a shared library, the module behind tf.io.gfile can get a registry of its own."""
    options = planned.options
    if (planned.tree / "tensorflow/python/lib/io/file_io.i").is_file():
        return None  # SWIG puts it in the main library.
    if planned.platform.system == "windows":
        if (options.variable("USE_PYWRAP_RULES") or "").lower() in ("true", "1"):
            return None
        return "on Windows without USE_PYWRAP_RULES, published builds hide it from tf.io.gfile"
    shared = options.define("framework_shared_object")
    if shared and options.defined("framework_shared_object") != "true":
        return f"{shared.origin} makes a monolithic build, in which tf.io.gfile may not see it"
    return None


def _fix(planned: Planned, scheme: str, decision: Decision) -> str:
    if define := mending_define(planned, scheme, decision):
        addition = f"--define={define} at the end of the bazel command"
        if not (culprit := planned.options.define(define.partition("=")[0])):
            return f"Add {addition}."
        outermost = next((each for each in culprit.through if each.name == "config"), culprit)
        return f"Remove {outermost} from {outermost.place}, or add {addition}."
    if scheme != "gs":
        return advice.for_missing(scheme, windows=False)
    return "No define brings it back. Build for another platform, or change that select."


def _identity(planned: Planned) -> Identity:
    options = planned.options
    commit = revision.commit_of(planned.tree)
    compilers = ("CLANG_CUDA_COMPILER_PATH", "CLANG_COMPILER_PATH", "GCC_HOST_COMPILER_PATH", "CC")
    return Identity(
        version=revision.version_of(planned.tree),
        git_revision=commit and commit.hash,
        compiler=options.variable(*compilers),
        platform=planned.platform,
        python=options.variable("HERMETIC_PYTHON_VERSION", "TF_PYTHON_VERSION", "PYTHON_BIN_PATH"),
    ).over(_cuda(options))


def _cuda(options: BazelOptions) -> Identity:
    def setting(name: str) -> str | None:
        return options.variable(f"HERMETIC_{name}", f"TF_{name}")

    if options.variable("TF_NEED_CUDA") != "1" and options.defined("using_cuda") != "true":
        return Identity(cuda_build=False)
    listed = setting("CUDA_COMPUTE_CAPABILITIES")
    return Identity(
        cuda_build=True,
        cuda=setting("CUDA_VERSION"),
        cudnn=setting("CUDNN_VERSION"),
        compute_capabilities=tuple(listed.split(",")) if listed else None,
    )


def _notes(tree: Path, rc: RcFiles) -> tuple[str, ...]:
    if not (tree / CONFIGURED).is_file():
        return (f"There is no {CONFIGURED}. Check again after ./configure has written it.",)
    if (tree / CONFIGURED).resolve() not in rc.files:
        return (f"No rc file imports {CONFIGURED}, so Bazel does not read it.",)
    return ()


def _read(status: Status, fix: str | None, *evidence: str) -> Capability:
    return Capability(status=status, method=Method.READ, evidence=evidence, advice=fix)
