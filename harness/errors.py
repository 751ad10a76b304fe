"""Every error that a user can meet, with the exit code that it leads to."""

import difflib
import re
from collections.abc import Callable, Iterable
from enum import IntEnum, StrEnum
from typing import TypeVar

T = TypeVar("T")
Choice = TypeVar("Choice", bound=StrEnum)


class Exit(IntEnum):
    OK = 0
    SURPRISE = 1
    USAGE = 2
    NO_ANSWER = 3
    INTERRUPTED = 130


class HarnessError(Exception):
    """An error whose text is the whole message: the cause, then what to do about it."""

    exit = Exit.NO_ANSWER

    def __str__(self) -> str:
        return without_credentials(super().__str__())


class UsageError(HarnessError):
    """A flag or a file is wrong, so nothing ran."""

    exit = Exit.USAGE


class StaleLock(UsageError):
    """A committed lock no longer describes the environment that it is named after."""


class NewerFormat(UsageError):
    """A stored file comes from a later release of the harness, and is left untouched."""

    def __init__(self, source: object, found: object, known: int) -> None:
        super().__init__(
            f"{source} has format {found}, and this tf-harness reads up to format {known}. "
            "Upgrade tf-harness to open it."
        )


class Uncontained(UsageError):
    """Holds why the engine cannot run the code of a user who has not asked for the local one."""

    def __str__(self) -> str:
        return (
            f"Your code cannot be put in a container: {self.args[0]}. "
            "Mend that, or add --backend local to run it as you, on this machine."
        )


class Unavailable(HarnessError):
    """The thing cannot exist or cannot run here. Its cells are `skip`."""


class NoGpu(Unavailable):
    """The machine has none at all."""

    def __str__(self) -> str:
        return "no GPU"


class Fault(HarnessError):
    """The harness could not do its part. Its cells are `error`: nothing is known of TensorFlow."""


class Blocked(Fault):
    """A project's requirements cannot be installed with a release."""

    def __init__(self, message: str, packages: Iterable[str] = (), fits: str | None = None) -> None:
        """`fits` is the range of releases that one of the packages asks for."""
        super().__init__(message)
        self.fits = fits
        self.packages = tuple(packages)


class Interrupted(HarnessError):
    exit = Exit.INTERRUPTED

    def __init__(self) -> None:
        super().__init__("the run was interrupted")


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def nearest(value: str, valid: Iterable[str]) -> str:
    """A sentence that offers the closest valid value, or all of them when none is close."""
    choices = list(valid)
    if close := difflib.get_close_matches(value.lower(), choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none."


def choice(kind: type[Choice], noun: str) -> Callable[[str], Choice]:
    def parse(text: str) -> Choice:
        try:
            return kind(text.strip().lower())
        except ValueError:
            raise ValueError(f"unknown {noun} '{text}'. {nearest(text, kind)}") from None

    return parse


def parsed(flag: str, parse: Callable[[str], T], text: str) -> T:
    """What a parser makes of a flag's value. Its complaint becomes one that names the flag."""
    try:
        return parse(text)
    except ValueError as error:
        raise UsageError(f"{flag}: {error}") from error
