"""Validate a YAML file against a model, and say what is wrong with its file and line."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from harness.engine.config import yaml_tree
from harness.errors import NewerFormat, UsageError, nearest
from harness.files import read_text

FORMAT = 1

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


class Misplaced(ValueError):
    """A problem that a model finds at `path` below itself."""

    def __init__(self, problem: str, *path: str | int) -> None:
        super().__init__(problem)
        self.path = path


class Section(BaseModel):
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
    tree = yaml_tree.parse(path, read_text(path) if text is None else text)
    data = tree.plain()
    found = str(data.get("format")) if isinstance(data, dict) else ""
    if found.isdecimal() and int(found[:9]) > FORMAT:
        raise NewerFormat(path, found, FORMAT)
    try:
        return model.model_validate(data, context=path.parent)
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
