"""Write expectations into scenario.yaml. Only their own text is touched, so the layout stays."""

import contextlib
import functools
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from harness.engine.config import yaml_file
from harness.engine.config.scenario import NOT_MEASURED, Case, Expectation, ScenarioFile
from harness.errors import UsageError
from harness.files import read_text


def rewritten(file: Path, changes: Mapping[str, Case]) -> str:
    """The file's text with these cases' expectations. It is read back before it is trusted."""
    text = read_text(file)
    before = yaml_file.load(file, ScenarioFile, text).cases
    with contextlib.suppress(yaml.YAMLError, UsageError, LookupError, ValueError):
        for name, case in changes.items():
            text = _with_rules(text, name, list(before[name].expect), case.expect)
        after = yaml_file.load(file, ScenarioFile, text).cases
        if _unordered(after) == _unordered({**before, **changes}):
            return text
    wanted = "".join(f"\n{name}:{_block(case.expect, 0)}" for name, case in changes.items())
    raise UsageError(
        f"{file} cannot be edited without changing more than its expectations, as when cases share "
        f"them through an alias, so it was left alone. They should be:{wanted}"
    )


def _unordered(cases: Mapping[str, Case]) -> dict[str, Case]:
    return {name: c.model_copy(update={"expect": set(c.expect)}) for name, c in cases.items()}


def _with_rules(text: str, name: str, rows: list[Expectation], rules: Sequence[Expectation]) -> str:
    path = ("cases", name, "expect")
    case = _find(text, *path[:2])
    if not (rows and "expect" in _keys(case) and isinstance(_find(text, *path), yaml.SequenceNode)):
        flow = f" [{', '.join(map(_flow, rules))}]"
        listed = flow if case.flow_style else _block(rules, case.value[0][0].start_mark.column)
        text = _added(text, case, len(case.value), f"expect:{listed}")
        if "expect" in _keys(case):
            text = _removed(text, _find(text, *path[:2]), _keys(case).index("expect"))
        return text
    at = -1
    for rule in rules:
        if was := next(filter(rule.clashes_with, rows), None):
            rows[at := rows.index(was)] = rule
            text = _with_fields(text, (*path, at), _fields(was), _fields(rule))
        else:
            rows.insert(at := at + 1, rule)
            text = _added(text, _find(text, *path), at, _flow(rule))
    for at in reversed(range(len(rows))):
        if rows[at] not in rules:
            text = _removed(text, _find(text, *path), at)
    return text


def _with_fields(
    text: str, path: Sequence[str | int], old: Mapping[str, str], new: Mapping[str, str]
) -> str:
    for key in (key for key in {**new, **old} if old.get(key) != new.get(key)):
        node = _find(text, *path)
        if key not in new:
            text = _removed(text, node, _keys(node).index(key))
        elif key in _keys(node):
            text = _replaced(text, *_span(text, _find(text, *path, key)), new[key])
        else:
            text = _added(text, node, len(node.value), f"{key}: {new[key]}")
    return text


def _fields(rule: Expectation) -> dict[str, str]:
    fields = rule.model_dump(mode="json", exclude_defaults=True)
    if fields.pop("not_measured", None):
        fields["outcome"] = NOT_MEASURED
    return {key: _value(value) for key, value in fields.items()}


def _value(value: object) -> str:
    if isinstance(value, list):
        return _value(value[0]) if len(value) == 1 else f"[{', '.join(map(_value, value))}]"
    is_plain = isinstance(value, str) and re.fullmatch(r"\w[\w.-]*", value)
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


def _flow(rule: Expectation) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in _fields(rule).items()) + "}"


def _block(rules: Sequence[Expectation], column: int) -> str:
    return "".join(f"\n{' ' * column}  - {_flow(rule)}" for rule in rules)


class _Loader(yaml.BaseLoader):
    """An alias is a word in its own place, and an anchor may be defined again."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.anchors.clear()
        if self.check_event(yaml.AliasEvent):
            alias = self.get_event()  # type: ignore[no-untyped-call]
            return yaml.ScalarNode("", "", alias.start_mark, alias.end_mark)
        return super().compose_node(parent, index)


@functools.lru_cache(maxsize=16)
def _find(text: str, *path: str | int) -> Any:
    node: Any = _find(text) if path else yaml.compose(text, _Loader)
    for step in path:
        is_key = isinstance(step, str)
        node = node.value[_keys(node).index(str(step).lower())][1] if is_key else node.value[step]
    return node


def _keys(mapping: Any) -> list[str]:
    return [key.value.lower() for key, _ in mapping.value]


def _span(text: str, item: Any) -> tuple[int, int]:
    """Of a node, or of a key with its value. The comments after it are no part of it."""
    first, last = item if isinstance(item, tuple) else (item, item)
    if isinstance(last, yaml.CollectionNode) and not last.flow_style:
        return first.start_mark.index, _span(text, last.value[-1])[1]
    return first.start_mark.index, len(text[: last.end_mark.index].rstrip())


def _added(text: str, parent: Any, at: int, item: str) -> str:
    start, end = _span(text, parent.value[max(at - 1, 0)])
    if parent.flow_style:
        between = ", "
    else:
        dash = text.rindex("-", 0, start) if isinstance(parent, yaml.SequenceNode) else start
        between = "\n" + " " * (dash - _line(text, dash)[0]) + ("- " if dash < start else "")
        end = _line(text, end)[1]
    place, new = (end, between + item) if at else (start, item + between)
    return _replaced(text, place, place, new)


def _removed(text: str, parent: Any, at: int) -> str:
    spans = [_span(text, item) for item in parent.value]
    start, end = spans[at]
    if spans[at + 1 :]:
        return _replaced(text, start, spans[at + 1][0])
    if parent.flow_style:
        return _replaced(text, spans[at - 1][1], end)
    return _replaced(text, _line(text, start)[0], _line(text, end)[1] + 1)


def _replaced(text: str, start: int, end: int, new: str = "") -> str:
    """The comments of what goes outlive it, on lines of their own above."""
    line = _line(text, start)[0]
    margin = re.findall(" *", text[line:])[0]
    comments = "".join(f"{margin}{each}\n" for each in re.findall(r"(?<!\S)#.*", text[start:end]))
    return text[:line] + comments + text[line:start] + new + text[end:]


def _line(text: str, index: int) -> tuple[int, int]:
    return text.rfind("\n", 0, index) + 1, f"{text}\n".index("\n", index)
