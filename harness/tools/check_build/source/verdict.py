"""The answer for a source tree, with the flags that the user plans to build it with."""

import ast
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.tools.check_build.answer import (
    BuildAnswer,
    BuildKind,
    Capability,
    Identity,
    Status,
    by_reading,
    fix_for_missing,
)
from harness.tools.check_build.source import starlark, tree
from harness.tools.check_build.source.bazelrc import BazelOptions
from harness.tools.check_build.source.conditions import Planned, possible_branches
from harness.tools.check_build.source.dependencies import Dependencies
from harness.tools.check_build.source.starlark import Rule, Select, Unreadable
from harness.tools.check_build.source.tree import CONFIGURED, DECIDING_FUNCTION, BazelPackage

TARGETS = {"gs": "gcs_file_system", "s3": "s3_file_system", "hdfs": "hadoop_file_system"}
AFTER_BUILDING = "Build it, then run check-build on the wheel."

_ASK_BAZEL = "Add --ask-bazel, or build it and run check-build on the wheel."
_CORE_LIBRARIES = ("core_cpu_internal", "core")
_OFF_SWITCHES = {"gs": "no_gcp_support", "s3": "no_aws_support", "hdfs": "no_hdfs_support"}


@dataclass(frozen=True)
class Decision:
    linked: bool
    evidence: str
    defines: tuple[str, ...] = ()
    """Each NAME=VALUE that a condition of the `select` asks about."""
    named: bool = True
    """Whether any branch has the client."""


def read_tree(planned: Planned) -> BuildAnswer:
    others = Dependencies(planned)
    capabilities = {}
    for scheme in TARGETS:
        try:
            capabilities[scheme] = _judge(planned, scheme, others)
        except Unreadable as unreadable:
            capabilities[scheme] = by_reading(Status.UNKNOWN, AFTER_BUILDING, str(unreadable))
    return BuildAnswer(
        target=str(planned.tree),
        kind=BuildKind.SOURCE,
        capabilities=capabilities,
        build=_identity(planned),
        notes=_notes(planned),
    )


def _judge(planned: Planned, scheme: str, others: Dependencies) -> Capability:
    if unread := planned.rc.unread:
        raise Unreadable(f"{unread[0]} imports a file only under some versions of Bazel")
    target = TARGETS[scheme]
    decision = _decide(planned, target)
    keys = dict.fromkeys(define.partition("=")[0] for define in decision.defines)
    evidence = [decision.evidence]
    for key in keys:
        option = planned.options.define(key)
        evidence.append(option.origin if option else f"{key} is not defined")
    if not decision.linked:
        # A scheme that the function never names has left TensorFlow, and is not looked for.
        if decision.named and (route := others.route_to(target, sure=True)):
            evidence.append(f"another path links it: {route}")
        elif decision.named and (route := others.route_to(target, sure=False)):
            evidence.append(f"another path may link it: {route}")
            return by_reading(Status.UNKNOWN, _ASK_BAZEL, *evidence)
        else:
            return by_reading(Status.NO, _fix(planned, scheme, decision), *evidence)
    if (off := _OFF_SWITCHES[scheme]) not in keys and (ignored := planned.options.define(off)):
        evidence.append(f"{ignored.origin} has no effect: the select does not ask about it")
    if doubt := doubt_of_gfile(planned):
        return by_reading(Status.UNKNOWN, AFTER_BUILDING, *evidence, doubt)
    return by_reading(Status.YES, None, *evidence)


def _decide(planned: Planned, target: str) -> Decision:
    """By the function whose `select` links each client into the build, or leaves it out."""
    decisions = [
        _evaluate(planned, package, statement, target)
        for package in tree.BUILD_CONFIGS
        for statement in starlark.parse(planned.tree, package.file("build_config.bzl")).body
        if isinstance(statement, ast.FunctionDef) and statement.name == DECIDING_FUNCTION
    ]
    if not decisions:
        raise Unreadable(f"no build_config.bzl in a known place defines {DECIDING_FUNCTION}()")
    if len({decision.linked for decision in decisions}) > 1:
        said = "; ".join(decision.evidence for decision in decisions)
        raise Unreadable(f"the definitions of {DECIDING_FUNCTION}() disagree: {said}")
    if decisions[0].linked:
        libraries = list(core_libraries(planned.tree).values())
        if libraries and not any(map(_calls_the_function, libraries)):
            raise Unreadable(f"{libraries[0].place} does not link {DECIDING_FUNCTION}()")
    return decisions[0]


def _evaluate(
    planned: Planned, package: BazelPackage, function: ast.FunctionDef, target: str
) -> Decision:
    file = package.file("build_config.bzl")
    place = f"{file.as_posix()}:{function.lineno}"
    returned = starlark.returned_by(function)
    if not returned or not isinstance(items := starlark.evaluate(returned, file), list):
        raise Unreadable(f"{place} does more than return a list")
    if _names(items, target):
        return Decision(True, f"{place}: {DECIDING_FUNCTION}() always links {target}")
    decisions = [
        _follow(planned, package, item, target)
        for item in items
        if isinstance(item, Select) and any(_names(each, target) for each in item.branches.values())
    ]
    if not decisions and target == TARGETS["gs"]:
        # Every known tree names it here, so this one may have moved it and not dropped it.
        raise Unreadable(f"{place}: {DECIDING_FUNCTION}() does not mention {target}")
    never = Decision(False, f"{place}: {DECIDING_FUNCTION}() never links {target}", named=False)
    return max(decisions, key=lambda decision: decision.linked, default=never)


def _follow(planned: Planned, package: BazelPackage, select: Select, target: str) -> Decision:
    file = package.file("build_config.bzl").as_posix()
    labels, conditions = possible_branches(planned, package, tuple(select.branches))
    if len({_names(select.branches[label], target) for label in labels}) != 1:
        doubts = [each.place for each in conditions.values() if each.holds is None]
        why = f"it cannot be told whether a condition holds ({doubts[0]})" if doubts else None
        raise Unreadable(f"{file}:{select.line}: {why or 'no single branch of the select applies'}")
    taken = labels[0]
    linked = _names(select.branches[taken], target)
    defined = f" ({conditions[taken].place})" if taken in conditions else ""
    demands = sorted(demand for each in conditions.values() for demand in each.demands)
    return Decision(
        linked,
        f"{file}:{select.lines[taken]}: the select takes {taken}{defined}, which "
        f"{'links' if linked else 'leaves out'} {target}",
        tuple(dict.fromkeys(value for kind, value in demands if kind == "define")),
    )


def _names(values: list[Any], target: str) -> bool:
    return any(isinstance(value, str) and value.endswith(f":{target}") for value in values)


def core_libraries(root: Path) -> dict[str, Rule]:
    """By label, the libraries that bring the clients into TensorFlow's core, or usually do."""
    return {
        f"//{package.path}:{name}": rule
        for package in tree.CORE_PACKAGES
        for name, rule in starlark.rules(root, package).items()
        if rule.kind != "alias" and (name in _CORE_LIBRARIES or _calls_the_function(rule))
    }


def _calls_the_function(rule: Rule) -> bool:
    return any(DECIDING_FUNCTION in ast.unparse(field) for field in rule.fields.values())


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
    """A define is offered only after it has been tried."""
    for define in decision.defines:
        key, _, value = define.partition("=")
        for attempt in (define, f"{key}={'true' if value == 'false' else 'false'}"):
            if not _would_link(planned, attempt, TARGETS[scheme]):
                continue
            addition = f"--define={attempt} at the end of the bazel command"
            if not (culprit := planned.options.define(key)):
                return f"Add {addition}."
            outermost = next((each for each in culprit.through if each.name == "config"), culprit)
            return f"Remove {outermost} from {outermost.place}, or add {addition}."
    if scheme != "gs":
        return fix_for_missing(scheme, windows=False)
    return "No define brings it back. Build for another platform, or change that select."


def _would_link(planned: Planned, define: str, target: str) -> bool:
    changed = replace(planned, options=planned.options.adding_define(define))
    try:
        return _decide(changed, target).linked
    except Unreadable:
        return False


def _identity(planned: Planned) -> Identity:
    options = planned.options
    commit = tree.commit_of(planned.tree)
    compilers = ("CLANG_CUDA_COMPILER_PATH", "CLANG_COMPILER_PATH", "GCC_HOST_COMPILER_PATH", "CC")
    return Identity(
        version=tree.version_of(planned.tree),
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
    configured = planned.tree / CONFIGURED
    if not configured.is_file():
        script = tree.configure_script(planned.tree)[0]
        absent = f"There is no {CONFIGURED}. Check again after ./configure has written it."
        foreseen = dict.fromkeys(
            f"./configure defines {option.through[-1]}, which was read from {script}."
            for option in planned.options.ordered
            if option.through and option.place.file == script
        )
        return absent, *foreseen
    if configured.resolve() not in planned.rc.files:
        return (f"No rc file imports {CONFIGURED}, so Bazel does not read it.",)
    return ()
