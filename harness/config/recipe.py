"""The path by which backends and services written elsewhere import `Recipe`."""

from harness.config.column import ProjectRequirements, Recipe

__all__ = ["ProjectRequirements", "Recipe"]
