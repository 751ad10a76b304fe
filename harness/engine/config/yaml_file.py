"""Read a YAML file into a model, and say what is wrong with its file and line.

Every scalar stays text, because YAML's own typing reads the release 2.10 as the number 2.1. The
tree is built from PyYAML's events, since its composer refuses an anchor that is defined again and
has no bound on aliases, and ruamel.yaml takes 40 times as long over a catalogue.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from harness.errors import NewerFormat, UsageError, nearest
from harness.files import read_text

FORMAT = 1

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

MAX_DEPTH = 32
MAX_VALUES = 200_000  # With aliases expanded.

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_HINTS = {
    "\t": "Indent with spaces, not tabs.",
    "\N{NO-BREAK SPACE}": "This line or the one before has a no-break space; type a plain one.",
    "```": "Remove the Markdown fence.",
}


class Misplaced(ValueError):
    """A problem that a model finds at `path` below itself."""

    def __init__(self, problem: str, *path: str | int) -> None:
        super().__init__(problem)
        self.path = path


class YamlSection(BaseModel):
    """A mapping in a file that people write: keys in any letter case, and no unknown ones."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        folded = {}
        for key, value in data.items():
            if key.lower() not in known:
                raise Misplaced(f"unknown key '{key}'. {nearest(key, known)}", key)
            if key.lower() in folded:
                raise Misplaced(f"'{key}' is set twice.", key)
            if value is None:
                raise Misplaced(f"'{key}' has no value. Give it one, or remove the line.", key)
            folded[key.lower()] = value
        return folded


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


Many = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
"""A list, for which a single value may stand."""


def from_text(parse: Callable[[str], object]) -> BeforeValidator:
    """Validate a field with the parser that also reads its flag."""

    def validate(value: object) -> object:
        if not isinstance(value, str):
            raise ValueError("expected a single value here.")
        return parse(value)

    return BeforeValidator(validate)


def load(path: Path, model: type[Model], text: str | None = None) -> Model:
    """`text` stands in for what the file holds."""
    tree = parse(path, read_text(path) if text is None else text)
    found = str(tree.value.get("format")) if isinstance(tree.value, dict) else ""
    if found.isdecimal() and int(found[:9]) > FORMAT:
        raise NewerFormat(path, found, FORMAT)
    try:
        return model.model_validate(tree.value, context=path.parent)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        below = getattr(error.get("ctx", {}).get("error"), "path", ())
        line = tree.line_of([*error["loc"], *below])
        raise UsageError(f"{path}:{line}: {_in_words(error)}") from invalid


def _in_words(error: ErrorDetails) -> str:
    keys = [step for step in error["loc"] if isinstance(step, str)]
    subject = f"'{keys[-1]}'" if keys else "the file"
    match error["type"]:
        case "value_error":
            return str(error["ctx"]["error"])
        case "missing":
            return f"{subject} is missing."
        case "model_type" | "dict_type":
            return f"{subject} must hold `key: value` lines."
        case "too_short":
            return f"{subject} must not be empty."
        case _:
            return f"{subject}: {error['msg']}."


def parse_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}", text):
        raise ValueError(f"'{text}' is not a name. Use letters, digits, dots and hyphens.")
    return text


Name = Annotated[str, from_text(parse_name)]


class Node(NamedTuple):
    """A value as plain data, with the line of each part."""

    value: object
    line: int
    parts: "Mapping[str, Node]" = {}
    """By key, or in a list by position."""
    size: int = 1
    height: int = 1

    def line_of(self, path: Sequence[str | int]) -> int:
        """The line of the value at `path`, or of the nearest one around it."""
        node = self
        for step in path:
            folded = {key.lower(): part for key, part in node.parts.items()}
            node = folded.get(str(step).lower(), node)
        return node.line


def parse(path: Path, text: str) -> Node:
    try:
        return _Builder(path, yaml.parse(text, Loader=LOADER)).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        near = "".join(text.split("\n")[max(line - 1, 0) : line + 1])
        advice = next((f" {hint}" for mark, hint in _HINTS.items() if mark in near), "")
        raise UsageError(f"{path}:{line + 1}: not valid YAML: {error.problem}.{advice}") from error
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: not valid YAML: {str(error).splitlines()[0]}.") from error


class _Builder:
    def __init__(self, path: Path, events: Iterator[yaml.Event]) -> None:
        self._path = path
        self._events = events
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        documents = [
            self._node(next(self._events), depth=1)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        filled = [document for document in documents if document.value is not None]
        if not filled:
            raise self._error(1, "the file is empty")
        if len(filled) > 1:
            raise self._error(filled[1].line, "a second YAML document starts here; keep one")
        return filled[0]

    def _node(self, event: yaml.Event, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if depth > MAX_DEPTH:
            raise self._error(line, f"nested deeper than the limit of {MAX_DEPTH}")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(line, f"the alias *{event.anchor} has no anchor before it")
            return self._anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            empty = not event.style and event.value in ("", "~", "null")
            node = Node(None if empty else event.value, line)
        else:
            node = self._collection(event, line, depth)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = node
        return node

    def _collection(self, start: yaml.Event, line: int, depth: int) -> Node:
        items = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            items.append(self._node(event, depth + 1))
        size = 1 + sum(item.size for item in items)
        height = 1 + max((item.height for item in items), default=0)
        if size > MAX_VALUES:
            raise self._error(line, f"expands past the limit of {MAX_VALUES} values")
        if height > MAX_DEPTH:
            raise self._error(line, f"nested deeper than the limit of {MAX_DEPTH}")
        if isinstance(start, yaml.SequenceStartEvent):
            parts = {str(at): item for at, item in enumerate(items)}
            return Node([item.value for item in items], line, parts, size, height)
        parts = self._mapping(items)
        return Node({key: part.value for key, part in parts.items()}, line, parts, size, height)

    def _mapping(self, items: list[Node]) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, item in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key.value, str):
                raise self._error(key.line, "a key must be text")
            if key.value in own:
                first = own[key.value].line
                raise self._error(key.line, f"'{key.value}' is already set on line {first}")
            if key.value != "<<":
                own[key.value] = item if item.line == key.line else item._replace(line=key.line)
                continue
            for source in item.parts.values() if isinstance(item.value, list) else [item]:
                if not isinstance(source.value, dict):
                    raise self._error(key.line, "only mappings can be merged with <<")
                merged = {**source.parts, **merged}
        return merged | own

    def _error(self, line: int, problem: str) -> UsageError:
        return UsageError(f"{self._path}:{line}: {problem}.")
