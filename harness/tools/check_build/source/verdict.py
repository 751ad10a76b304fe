"""The answer for a source tree, with the flags that the user plans to build it with."""

from harness.tools.check_build.answer import (
    SCHEMES,
    BuildAnswer,
    BuildKind,
    Capability,
    Identity,
    Status,
    by_reading,
    fix_for_missing,
)
from harness.tools.check_build.source.conditions import Planned
from harness.tools.check_build.source.dependencies import Dependencies
from harness.tools.check_build.source.options import BazelOptions
from harness.tools.check_build.source.selects import TARGETS, Decision, decide, mending_define
from harness.tools.check_build.source.starlark import Unreadable
from harness.tools.check_build.source.tree import (
    CONFIGURED,
    BazelPackage,
    commit_of,
    configure_script,
    version_of,
)

AFTER_BUILDING = "Build it, then run check-build on the wheel."

_ASK_BAZEL = "Add --ask-bazel, or build it and run check-build on the wheel."
_OFF_SWITCHES = {"gs": "no_gcp_support", "s3": "no_aws_support", "hdfs": "no_hdfs_support"}


def read_tree(planned: Planned) -> BuildAnswer:
    if unread := planned.rc.unread:
        reason = f"{unread[0]} imports a file only under some versions of Bazel"
        capabilities = dict.fromkeys(SCHEMES, by_reading(Status.UNKNOWN, AFTER_BUILDING, reason))
    else:
        others = Dependencies(planned)
        capabilities = {scheme: _judge(planned, scheme, others) for scheme in SCHEMES}
    return BuildAnswer(
        target=str(planned.tree),
        kind=BuildKind.SOURCE,
        capabilities=capabilities,
        build=_identity(planned),
        notes=_notes(planned),
    )


def _judge(planned: Planned, scheme: str, others: Dependencies) -> Capability:
    try:
        decision = decide(planned, scheme)
        # A scheme that the function never names has left TensorFlow, and is not looked for.
        route = None if decision.linked or not decision.named else others.route_to(TARGETS[scheme])
    except Unreadable as unreadable:
        return by_reading(Status.UNKNOWN, AFTER_BUILDING, str(unreadable))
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
            return by_reading(Status.UNKNOWN, _ASK_BAZEL, *evidence)
    elif not decision.linked:
        return by_reading(Status.NO, _fix(planned, scheme, decision), *evidence)
    if (off := _OFF_SWITCHES[scheme]) not in keys and (ignored := planned.options.define(off)):
        evidence.append(f"{ignored.origin} has no effect: the select does not ask about it")
    if doubt := doubt_of_gfile(planned):
        return by_reading(Status.UNKNOWN, AFTER_BUILDING, *evidence, doubt)
    return by_reading(Status.YES, None, *evidence)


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
        return fix_for_missing(scheme, windows=False)
    return "No define brings it back. Build for another platform, or change that select."


def _identity(planned: Planned) -> Identity:
    options = planned.options
    commit = commit_of(planned.tree)
    compilers = ("CLANG_CUDA_COMPILER_PATH", "CLANG_COMPILER_PATH", "GCC_HOST_COMPILER_PATH", "CC")
    return Identity(
        version=version_of(planned.tree),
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


def _notes(planned: Planned) -> tuple[str, ...]:
    tree = planned.tree
    if not (tree / CONFIGURED).is_file():
        script = configure_script(tree)[0]
        absent = f"There is no {CONFIGURED}. Check again after ./configure has written it."
        foreseen = dict.fromkeys(
            f"./configure defines {option.through[-1]}, which was read from {script}."
            for option in planned.options.ordered
            if option.through and option.place.file == script
        )
        return absent, *foreseen
    if (tree / CONFIGURED).resolve() not in planned.rc.files:
        return (f"No rc file imports {CONFIGURED}, so Bazel does not read it.",)
    return ()
