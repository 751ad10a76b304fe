"""Load a TOML or JSON file as a model of the keys that we read."""

import json
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.errors import UsageError
from harness.files import MEGABYTE, read_text

M = TypeVar("M", bound=BaseModel)

_LIMIT = 32 * MEGABYTE  # A lock file lists every wheel of every package.


class Table(BaseModel):
    """Part of another tool's file, so keys that we do not know are passed over."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, alias_generator=lambda name: name.replace("_", "-")
    )


def load(file: Path, model: type[M], *, as_json: bool = False) -> M:
    try:
        data = (json.loads if as_json else tomllib.loads)(read_text(file, _LIMIT))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file}: not valid {'JSON' if as_json else 'TOML'}: {error}.") from error
    return validated(data, file, model)


def validated(data: Any, file: Path, model: type[M]) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = filter(None, (str(file), ".".join(map(str, first["loc"]))))
        raise UsageError(f"{': '.join(where)}: {first['msg']}.") from invalid
