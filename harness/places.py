"""Where things are kept: the cache, the result store, and the files that ship with the harness."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent


def shipped(name: str) -> Path:
    """A wheel carries these inside the package; in a checkout they are beside it."""
    packaged = _PACKAGE / "shipped"
    return (packaged if packaged.is_dir() else _PACKAGE.parent) / name


def cache() -> Path:
    return _moved("TF_HARNESS_CACHE") or platformdirs.user_cache_path("tf-harness", False)


def store() -> Path:
    default = platformdirs.user_data_path("tf-harness", False) / "results.db"
    return _moved("TF_HARNESS_STORE") or default


def _moved(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().resolve() if value else None
