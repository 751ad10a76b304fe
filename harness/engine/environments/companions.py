"""The packages that are made for one minor version of TensorFlow, mostly without saying so."""

import datetime

from harness.engine.config.column import Recipe
from harness.engine.environments.index import Index, Published

COMPANIONS = frozenset(
    {
        "tensorflow-addons",
        "tensorflow-hub",
        "tensorflow-io",
        "tensorflow-probability",
        "tensorflow-text",
        "tf-keras",
    }
)


def has_dated_companions(recipe: Recipe) -> bool:
    return recipe.deps == "release" and bool(recipe.all_requirements)


def end_of_era(recipe: Recipe, index: Index) -> datetime.datetime | None:
    """When the next minor first appeared, if only as a candidate.

    The release's own date will not do. A companion may follow it by weeks, and a late patch may
    follow the companions of the next minor.
    """
    minor = recipe.version.release[:2]
    later = (each for each in index.wheels("tensorflow") if each.version.release[:2] > minor)
    dates = [each.uploaded for each in later if each.uploaded and not _is_parallel(minor, each)]
    return min(dates, default=None)


def _is_parallel(minor: tuple[int, ...], wheel: Published) -> bool:
    """The previews of 2.0 came out alongside 1.13 to 1.15."""
    return wheel.version.major > minor[0] and wheel.version.release[:2] == (2, 0)
