"""Work out the expectations that measurements call for, and write them into scenario.yaml.

The file is edited line by line, so that its comments and layout stay as their author left them.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from harness.config import yaml_tree
from harness.config.platforms import Device, Platform
from harness.config.reach import Conditions
from harness.config.scenario import Case, Expectation
from harness.errors import UsageError
from harness.files import read_text


def scope_of(where: Conditions) -> dict[str, object]:
    """Linux x86_64 on the CPU sets the rule, and anything else is an exception to it."""
    return {
        "platform": () if where.platform is Platform.LINUX_X86_64 else (where.platform,),
        "device": () if where.device is Device.CPU else (where.device,),
    }


def revised(
    case: Case, where: Conditions, measured: Mapping[Version, Expectation], known: Sequence[Version]
) -> Case:
    """The case, expecting what was measured. The other `known` releases keep what they expected."""

    def current(case: Case, version: Version) -> Expectation | None:
        return case.expectation(version, where.platform, where.device, wine=where.wine)

    before = case.expect
    wanted = {version: current(case, version) for version in known} | dict(measured)
    for version, expectation in sorted(wanted.items()):
        now = current(case, version)
        if expectation is None or (now and _holds(now, expectation)):
            continue
        is_first_of_minor = not any(
            other < version and other.release[:2] == version.release[:2] for other in wanted
        )
        since = f"{version.major}.{version.minor}" if is_first_of_minor else version.base_version
        scope = scope_of(where)
        if now and now.precedence[:3] > (False, bool(scope["platform"]), bool(scope["device"])):
            scope = {"platform": now.platform, "device": now.device, "emulation": now.emulation}
        new = expectation.model_copy(update={"since": since, "emulation": None, **scope})
        case = case.model_copy(update={"expect": _with(case.expect, new)})
    if case.expect == before:
        return case
    return case.model_copy(update={"expect": _without_repeats(case.expect)})


def _holds(expected: Expectation, measured: Expectation) -> bool:
    return (
        (expected.outcome, expected.symptom) == (measured.outcome, measured.symptom)
        and expected.level in (None, measured.level)
        and expected.unverified == measured.unverified
    )


def _with(expectations: Sequence[Expectation], new: Expectation) -> tuple[Expectation, ...]:
    kept = [old for old in expectations if not old.clashes_with(new)]
    later = (position for position, old in enumerate(kept) if old.precedence > new.precedence)
    kept.insert(next(later, len(kept)), new)
    return tuple(kept)


def _without_repeats(expectations: Sequence[Expectation]) -> tuple[Expectation, ...]:
    def is_repeat(expectation: Expectation) -> bool:
        earlier = [
            other
            for other in expectations
            if other.precedence < expectation.precedence
            and other.model_copy(update={"since": expectation.since}).clashes_with(expectation)
        ]
        previous = max(earlier, key=lambda other: other.precedence, default=None)
        return bool(
            previous and previous.model_copy(update={"since": expectation.since}) == expectation
        )

    return tuple(expectation for expectation in expectations if not is_repeat(expectation))


def as_yaml(expectation: Expectation) -> str:
    pairs = []
    for key, value in expectation.model_dump(mode="json", exclude_defaults=True).items():
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        is_plain = isinstance(value, str) and re.fullmatch(r"\w[\w .'-]*", value)
        pairs.append(f"{key}: {value if is_plain else json.dumps(value)}")
    return "{" + ", ".join(pairs) + "}"


def rewritten(file: Path, changes: Mapping[str, tuple[Case, Case]]) -> str:
    """The file's text with each named case changed from the first to the second."""
    lines = read_text(file).rstrip("\n").split("\n")
    cases = _child(yaml_tree.parse(file), "cases")
    nodes = [(node, name) for name in changes if cases and (node := _child(cases, name))]
    for node, name in sorted(nodes, key=lambda pair: -pair[0].line):
        _edit(lines, node, *changes[name], where=f"{file}:{node.line}")
    return "\n".join(lines) + "\n"


def _edit(lines: list[str], node: yaml_tree.Node, old: Case, new: Case, where: str) -> None:
    expect, role = _child(node, "expect"), _child(node, "role")
    if role and not expect and role.line > node.line:
        indent = _indent(lines[role.line - 1])
        added = [f"{indent}  - {as_yaml(each)}" for each in new.expect]
        lines[node.last_line : node.last_line] = [f"{indent}expect:", *added]
        return
    items = expect.value if expect and isinstance(expect.value, list) else []
    if not (
        expect and items and re.fullmatch(r"\s*expect:\s*(#.*)?", lines[expect.line - 1], re.I)
    ) or not all(
        item.line > expect.line and lines[item.line - 1].lstrip().startswith("-") for item in items
    ):
        wanted = "".join(f"\n  - {as_yaml(each)}" for each in new.expect)
        raise UsageError(
            f"{where}: this case's `expect` is not a plain list with an item to a line, so it was "
            f"left alone. It should be:{wanted}"
        )
    indent = _indent(lines[items[0].line - 1])
    starts = [expect.line, *(item.last_line for item in items)]
    block = []
    for expectation in new.expect:
        same = (at for at, was in enumerate(old.expect) if was.clashes_with(expectation))
        if (at := next(same, None)) is None:
            block.append(f"{indent}- {as_yaml(expectation)}")
        elif old.expect[at] == expectation:
            block += lines[starts[at] : starts[at + 1]]
        else:
            own = lines[items[at].line - 1 : starts[at + 1]]
            comments = "".join(found for line in own for found in re.findall(r"\s+# .*", line))
            block += lines[starts[at] : items[at].line - 1]
            block.append(f"{indent}- {as_yaml(expectation)}{comments}")
    for at, was in enumerate(old.expect):
        if not any(map(was.clashes_with, new.expect)):
            dropped = "\n".join(lines[starts[at] : starts[at + 1]])
            block += [indent + comment for comment in re.findall(r"(?<!\S)# .*", dropped)]
    lines[starts[0] : starts[-1]] = block


def _child(node: yaml_tree.Node, key: str) -> yaml_tree.Node | None:
    children = node.value if isinstance(node.value, dict) else {}
    return next((child for name, child in children.items() if name.lower() == key.lower()), None)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
