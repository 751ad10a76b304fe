"""What, besides its message, a log must or must not show for a symptom to be a scenario's."""

from typing import Annotated, Self

import regex
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import Field, model_validator

from harness.engine.config.document import Many, Section, from_text
from harness.errors import nearest

SYSTEMS = {"linux": "Linux", "macos": "macOS", "windows": "Windows"}


def parse_pattern(text: str) -> str:
    try:
        matches_nothing = regex.compile(text).search("", timeout=1)
    except (regex.error, RecursionError, OverflowError, TimeoutError) as error:
        raise ValueError(f"'{text}' is not a regular expression: {error}.") from None
    if matches_nothing:
        raise ValueError(f"the pattern '{text}' matches empty text, so any output would match.")
    return text


def _parse_system(text: str) -> str:
    if text.lower() not in SYSTEMS:
        raise ValueError(f"unknown platform '{text}'. {nearest(text, SYSTEMS)}")
    return text.lower()


def _parse_range(text: str) -> str:
    try:
        if SpecifierSet(text):
            return text
    except InvalidSpecifier:
        pass
    raise ValueError(f"'{text}' is not a range of releases. Write it as '>=2.4,<2.16'.")


Pattern = Annotated[str, from_text(parse_pattern)]


class Context(Section):
    frames: Pattern | None = None
    text: Pattern | None = None
    release: Annotated[str, from_text(_parse_range)] | None = None
    platform: Many[Annotated[str, from_text(_parse_system)]] = ()
    path_length: int | None = Field(None, gt=0)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError(f"give at least one of: {', '.join(type(self).model_fields)}.")
        return self


class Required(Context):
    check: str | None = None
    """What the reader can do to settle it. With no other key, no log settles it."""
