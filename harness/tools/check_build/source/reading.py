"""The answer for a source tree, with the flags that the user plans to build it with."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.engine.config.platforms import Platform
from harness.tools.check_build import advice
from harness.tools.check_build.answer import (
    SCHEMES,
    Answer,
    BuildKind,
    Capability,
    Identity,
    Method,
    Status,
    all_unknown,
)
from harness.tools.check_build.source import revision
from harness.tools.check_build.source.bazelrc import RcFiles, read_rc_files, split_line
from harness.tools.check_build.source.conditions import Planned
from harness.tools.check_build.source.configuring import (
    foreseen_configs,
    foreseen_defines,
    script_of,
)
from harness.tools.check_build.source.deciding import TARGETS, Decision, decide, mending_define
from harness.tools.check_build.source.dependencies import Dependencies
from harness.tools.check_build.source.layout import CONFIGURED, BazelPackage
from harness.tools.check_build.source.options import BazelOptions, effective_options
from harness.tools.check_build.source.starlark import Unreadable

_OFF_SWITCHES = {"gs": "no_gcp_support", "s3": "no_aws_support", "hdfs": "no_hdfs_support"}


def read_tree(
    tree: Path,
    flags: Sequence[str],
    platform: Platform,
    *,
    users_rc: bool = True,
    answers: Mapping[str, str] | None = None,
) -> Answer:
    """With `answers`, it is read as it will be once `configure` has been given them."""
    planned, rc = plan_tree(tree, flags, platform, users_rc=users_rc, answers=answers)
    if rc.unread:
        reason = f"{rc.unread[0]} imports a file only under some versions of Bazel"
        capabilities = all_unknown(Method.READ, reason, advice.AFTER_BUILDING)
    else:
        others = Dependencies(planned)
        capabilities = {scheme: _judge(planned, scheme, others) for scheme in SCHEMES}
    return Answer(
        target=str(tree),
        kind=BuildKind.SOURCE,
        capabilities=capabilities,
        build=_identity(planned),
        notes=_notes(planned, rc),
    )


def plan_tree(
    tree: Path,
    flags: Sequence[str],
    platform: Platform,
    *,
    users_rc: bool = True,
    answers: Mapping[str, str] | None = None,
) -> tuple[Planned, RcFiles]:
    rc = _foreseen_rc(tree, users_rc=users_rc, answers=answers)
    return Planned(tree, effective_options(rc, flags, platform.system), platform), rc


def _foreseen_rc(tree: Path, *, users_rc: bool, answers: Mapping[str, str] | None) -> RcFiles:
    """The rc files, and what `configure` has yet to add to them."""
    if answers is None and (tree / CONFIGURED).is_file():
        return read_rc_files(tree, users_too=users_rc)
    defines = [] if answers is None else list(foreseen_defines(tree, answers))
    rc = read_rc_files(tree, users_too=users_rc, configured=defines)
    # What it adds to a config that is already there depends on its answers.
    defined = {section.partition(":")[2] for section in rc.sections}
    for line in foreseen_configs(tree):
        words = split_line(line.text)
        if words[0].partition(":")[2] not in defined:
            rc.add(words, line.place)
    return rc


def _judge(planned: Planned, scheme: str, others: Dependencies) -> Capability:
    try:
        decision = decide(planned, scheme)
        # A scheme that the function never names has left TensorFlow, and is not looked for.
        route = None if decision.linked or not decision.named else others.route_to(TARGETS[scheme])
    except Unreadable as unreadable:
        return _read(Status.UNKNOWN, advice.AFTER_BUILDING, str(unreadable))
    keys = dict.fromkeys(define.partition("=")[0] for define in decision.defines)
    evidence = [decision.evidence]
    evidence += [
        option.origin if (option := planned.options.define(key)) else f"{key} is not defined"
        for key in keys
    ]
    if route:
        verb = "links" if route.sure else "may link"
        evidence.append(f"another path {verb} it: {' -> '.join(route.steps)}")
        if not route.sure:
            return _read(Status.UNKNOWN, advice.ASK_BAZEL, *evidence)
    elif not decision.linked:
        return _read(Status.NO, _fix(planned, scheme, decision), *evidence)
    if (off := _OFF_SWITCHES[scheme]) not in keys and (ignored := planned.options.define(off)):
        evidence.append(f"{ignored.origin} has no effect: the select does not ask about it")
    if doubt := doubt_of_gfile(planned):
        return _read(Status.UNKNOWN, advice.AFTER_BUILDING, *evidence, doubt)
    return _read(Status.YES, None, *evidence)


def doubt_of_gfile(planned: Planned) -> str | None:
    """Without a shared library, the module behind tf.io.gfile can get a registry of its own."""
    options = planned.options
    if (planned.tree / "tensorflow/python/lib/io/file_io.i").is_file():
        return None  # SWIG puts it in the main library.
    for_windows = planned.condition("@platforms//os:windows", BazelPackage("", "")).holds
    if for_windows or planned.platform.system == "windows":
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


def _notes(planned: Planned, rc: RcFiles) -> tuple[str, ...]:
    tree = planned.tree
    if not (tree / CONFIGURED).is_file():
        script = f"{script_of(tree)[0]}:"
        foreseen = dict.fromkeys(
            f"./configure defines {option.through[-1]}, which was read from {script[:-1]}."
            for option in planned.options.ordered
            if option.through and option.place.startswith(script)
        )
        return (
            f"There is no {CONFIGURED}. Check again after ./configure has written it.",
            *foreseen,
        )
    if (tree / CONFIGURED).resolve() not in rc.files:
        return (f"No rc file imports {CONFIGURED}, so Bazel does not read it.",)
    return ()


def _read(status: Status, fix: str | None, *evidence: str) -> Capability:
    return Capability(status=status, method=Method.READ, evidence=evidence, advice=fix)
