"""Write expectations into scenario.yaml with ruamel.yaml, which keeps its comments and layout."""

import contextlib
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.emitter import RoundTripEmitter
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import FoldedScalarString, LiteralScalarString
from ruamel.yaml.tokens import CommentToken

from harness.engine.config import yaml_file
from harness.engine.config.scenario import NOT_MEASURED, Case, Expectation, ScenarioFile
from harness.errors import UsageError
from harness.files import read_text


class _AllText(VersionedResolver):
    """As the harness reads a file: 2.10 and TRUE are text, and are written back as they were."""

    @property
    def versioned_resolver(self) -> Any:
        return {"<": super().versioned_resolver["<"]}  # Only the key of a merge.


class _Emitter(RoundTripEmitter):
    """After a comment beside a list's key, ruamel.yaml 0.19 would drop a later line break."""

    def expect_flow_mapping(self, *arguments: Any, **options: Any) -> None:
        self.no_newline = False
        super().expect_flow_mapping(*arguments, **options)


class _Row(NamedTuple):
    """An expectation in the file, with its comments."""

    node: CommentedMap
    above: str = ""
    beside: CommentToken | None = None


def rewritten(file: Path, changes: Mapping[str, Case]) -> str:
    """The file's text with these cases' expectations. It is read back before it is trusted."""
    text = read_text(file)
    before = yaml_file.load(file, ScenarioFile, text)
    with contextlib.suppress(YAMLError, UsageError):
        edited = _edited(text, before.cases, changes)
        has_comments = all(each in edited for each in re.findall(r"(?<!\S)# \S+", text))
        after = yaml_file.load(file, ScenarioFile, edited)
        if has_comments and after.cases == {**before.cases, **changes}:
            return edited
    wanted = {name: list(map(_node, case.expect)) for name, case in changes.items()}
    raise UsageError(
        f"{file} cannot be edited without changing more than its expectations, as when cases share "
        f"them through an alias, so it was left alone. They should be:\n{_dump(_yaml(), wanted)}"
    )


def _edited(text: str, old: Mapping[str, Case], new: Mapping[str, Case]) -> str:
    start = re.match(r"( *(#.*)?\n)*---.*\n", text)  # ruamel.yaml drops all up to this line.
    opening = start[0] if start else ""
    yaml = _yaml()
    root = yaml.load(text.removeprefix(opening))
    cases = root[_key(root, "cases")]
    step = max(cases.lc.col - root.lc.col, 2)
    dash = _dash_offset(cases, default=step)
    yaml.indent(mapping=step, sequence=dash + 2, offset=dash)
    for name, case in new.items():
        _edit(cases[name], old[name], case, margin=" " * (2 * step + dash))
    return opening + _dump(yaml, root)


def _edit(node: CommentedMap, old: Case, new: Case, margin: str) -> None:
    key = _key(node, "expect")
    if key not in node:
        last = list(node)[-1]
        beside, below = _take_comments(node, last)
        _put_comments(node, last, beside, "")
        node[key] = CommentedSeq(map(_node, new.expect))
        _put_comments(node[key], len(new.expect) - 1, None, below)
        return
    if not isinstance(node[key], list):
        node[key] = CommentedSeq([node[key]])
    rows, closing = _take_rows(node[key])
    kept: dict[Expectation, _Row] = {}
    orphans = ""  # The comments of what goes outlive it.
    for was, row in zip(old.expect, rows, strict=True):
        rule = next(filter(was.clashes_with, new.expect), None)
        before, after = _node(was), _node(rule) if rule else {}
        for gone in (_key(row.node, name) for name in before if name not in after):
            orphans += _as_lines(*_take_comments(row.node, gone), margin)
            del row.node[gone]
        for name in (name for name in after if after[name] != before.get(name)):
            row.node[_key(row.node, name)] = after[name]
        if rule:
            kept[rule] = row
        else:
            orphans += row.above + _as_lines(row.beside, "", margin)
    rows = [kept.get(rule) or _Row(_node(rule)) for rule in new.expect]
    _put_rows(node[key], rows, orphans + closing)


def _take_rows(rules: CommentedSeq) -> tuple[list[_Row], str]:
    """With the lines after the last. ruamel.yaml may tie a rule's lines to the rule before."""
    rows, above = [], ""
    for at, rule in enumerate(rules):
        beside, below = _take_comments(rules, at)
        own = rules.ca.items.get(at, [None, None])[1] or ()
        above += "".join(" " * token.column + token.value for token in own)
        rows.append(_Row(rule, above, beside))
        above = below
    return rows, above


def _put_rows(rules: CommentedSeq, rows: Sequence[_Row], closing: str) -> None:
    rules.clear()
    rules.extend(row.node for row in rows)
    belows = [*(row.above for row in rows[1:]), rows[0].above + closing]
    for at, (row, below) in enumerate(zip(rows, belows, strict=True)):
        _put_comments(rules, at, row.beside, below)


def _as_lines(beside: CommentToken | None, below: str, margin: str) -> str:
    return (f"{margin}{beside.value}\n" if beside else "") + below


def _node(rule: Expectation) -> CommentedMap:
    node = CommentedMap()
    for key, value in rule.model_dump(mode="json", exclude_defaults=True).items():
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        node[key] = "true" if value is True else value
    if node.pop("not_measured", None):
        node["outcome"] = NOT_MEASURED
    node.fa.set_flow_style()
    return node


def _comment_slot(parent: Any, key: Any) -> tuple[list[Any], int]:
    """Where ruamel.yaml keeps the comments after an item: with its last value that has a line."""
    child = parent[key]
    if isinstance(child, CommentedMap | CommentedSeq) and child and not child.fa.flow_style():
        return _comment_slot(child, list(child)[-1] if isinstance(child, dict) else len(child) - 1)
    return parent.ca.items.setdefault(key, [None] * 4), 2 if isinstance(parent, dict) else 0


def _take_comments(parent: Any, key: Any) -> tuple[CommentToken | None, str]:
    """The comment beside an item, and the lines below it."""
    slots, at = _comment_slot(parent, key)
    token, slots[at] = slots[at], None
    if token is None or isinstance(parent[key], FoldedScalarString | LiteralScalarString):
        return None, " " * token.column + token.value if token else ""
    beside, _, below = token.value.partition("\n")
    return CommentToken(beside, token.start_mark) if beside else None, below


def _put_comments(parent: Any, key: Any, beside: CommentToken | None, below: str) -> None:
    """After any that are there, as on the line that has become a rule's last."""
    slots, at = _comment_slot(parent, key)
    if slots[at]:
        slots[at].value += _as_lines(beside, below, " " * beside.column if beside else "")
    elif beside or below:
        text, mark = (beside.value, beside.start_mark) if beside else ("", CommentMark(0))
        slots[at] = CommentToken(f"{text}\n{below}", mark)


def _dash_offset(cases: CommentedMap, default: int) -> int:
    """How far the file's lists of expectations stand in from their key."""
    for case in cases.values():
        rules = case.get(_key(case, "expect"))
        if isinstance(rules, CommentedSeq) and not rules.fa.flow_style():
            return max(int(rules.lc.col - case.lc.col), 0)
    return default


def _key(node: CommentedMap, name: str) -> str:
    return next((key for key in node if key.lower() == name), name)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.Resolver = _AllText
    yaml.Emitter = _Emitter
    yaml.preserve_quotes = True
    yaml.width = 100_000
    return yaml


def _dump(yaml: YAML, node: object) -> str:
    yaml.dump(node, text := io.StringIO())
    return text.getvalue()
