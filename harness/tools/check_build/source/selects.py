"""Follow the `select` that links each file system's client into the build, or leaves it out."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.tools.check_build.source import starlark
from harness.tools.check_build.source.conditions import Condition, Planned
from harness.tools.check_build.source.starlark import Rule, Select, Unreadable
from harness.tools.check_build.source.tree import (
    BUILD_CONFIGS,
    CORE_PACKAGES,
    DECIDING_FUNCTION,
    BazelPackage,
)

TARGETS = {"gs": "gcs_file_system", "s3": "s3_file_system", "hdfs": "hadoop_file_system"}
_CORE_LIBRARIES = ("core_cpu_internal", "core")
_DEFAULT = "//conditions:default"


@dataclass(frozen=True)
class Decision:
    linked: bool
    evidence: str
    defines: tuple[str, ...] = ()
    """Each NAME=VALUE that a condition of the `select` asks about."""
    named: bool = True
    """Whether any branch has the client."""


def decide(planned: Planned, scheme: str) -> Decision:
    decisions = [
        _decide(planned, package, function, TARGETS[scheme])
        for package, function in _definitions(planned)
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


def mending_define(planned: Planned, scheme: str, decision: Decision) -> str | None:
    """A NAME=VALUE that was tried, and that has the client linked."""
    for define in decision.defines:
        key, _, value = define.partition("=")
        for attempt in (define, f"{key}={'true' if value == 'false' else 'false'}"):
            try:
                changed = replace(planned, options=planned.options.adding_define(attempt))
                if decide(changed, scheme).linked:
                    return attempt
            except Unreadable:
                continue
    return None


def core_libraries(tree: Path) -> dict[str, Rule]:
    """By label, the libraries that bring the clients into TensorFlow's core, or usually do."""
    return {
        f"//{package.path}:{name}": rule
        for package in CORE_PACKAGES
        for name, rule in starlark.rules(tree, package).items()
        if rule.kind != "alias" and (name in _CORE_LIBRARIES or _calls_the_function(rule))
    }


def _calls_the_function(rule: Rule) -> bool:
    return any(DECIDING_FUNCTION in ast.unparse(field) for field in rule.fields.values())


def _definitions(planned: Planned) -> Iterator[tuple[BazelPackage, ast.FunctionDef]]:
    for package in BUILD_CONFIGS:
        for statement in starlark.parse(planned.tree, package.file("build_config.bzl")).body:
            if isinstance(statement, ast.FunctionDef) and statement.name == DECIDING_FUNCTION:
                yield package, statement


def _decide(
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
        if isinstance(item, Select) and any(_names(each.values, target) for each in item.branches)
    ]
    if not decisions and target == TARGETS["gs"]:
        # Every known tree names it here, so this one may have moved it and not dropped it.
        raise Unreadable(f"{place}: {DECIDING_FUNCTION}() does not mention {target}")
    never = Decision(False, f"{place}: {DECIDING_FUNCTION}() never links {target}", named=False)
    return max(decisions, key=lambda decision: decision.linked, default=never)


def _follow(planned: Planned, package: BazelPackage, select: Select, target: str) -> Decision:
    file = package.file("build_config.bzl").as_posix()
    branches = {branch.label: branch for branch in select.branches}
    labels, conditions = possible_branches(planned, package, tuple(branches))
    possible = [branches[label] for label in labels]
    if len({_names(branch.values, target) for branch in possible}) != 1:
        doubts = [each.place for each in conditions.values() if each.holds is None]
        why = f"it cannot be told whether a condition holds ({doubts[0]})" if doubts else None
        raise Unreadable(f"{file}:{select.line}: {why or 'no single branch of the select applies'}")
    taken = possible[0]
    linked = _names(taken.values, target)
    defined = f" ({conditions[taken.label].place})" if taken.label in conditions else ""
    demands = sorted(demand for each in conditions.values() for demand in each.demands)
    return Decision(
        linked,
        f"{file}:{taken.line}: the select takes {taken.label}{defined}, which "
        f"{'links' if linked else 'leaves out'} {target}",
        tuple(dict.fromkeys(value for kind, value in demands if kind == "define")),
    )


def possible_branches(
    planned: Planned, package: BazelPackage, labels: tuple[str, ...]
) -> tuple[list[str], dict[str, Condition]]:
    """Among the conditions that hold, Bazel drops each that another one narrows."""
    conditions = {label: planned.condition(label, package) for label in labels if label != _DEFAULT}
    holding = [each.demands for each in conditions.values() if each.holds]
    sure = [
        label
        for label, each in conditions.items()
        if each.holds and not any(each.demands and each.demands < other for other in holding)
    ]
    unsure = [label for label, each in conditions.items() if each.holds is None]
    return [label for label in [*(sure or [_DEFAULT]), *unsure] if label in labels], conditions


def _names(values: list[Any], target: str) -> bool:
    return any(isinstance(value, str) and value.endswith(f":{target}") for value in values)
