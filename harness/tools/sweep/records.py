"""What the guest writes down of a callable: its calls, and what each gave."""

import ast
import base64
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.guest.sweep.program import RANDOM, Call


class CallState(StrEnum):
    RESULT = "result"
    RAISES = "raises"
    CRASHES = "crashes"
    HANGS = "hangs"
    OUT_OF_MEMORY = "out of memory"
    OPAQUE = "opaque"
    UNSTABLE = "unstable"


class Array(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    text: str
    """Its values, or an even sample of them if they are many."""

    @property
    def values(self) -> NDArray[Any]:
        if self.dtype in ("string", "None"):
            return np.array(ast.literal_eval(self.text or "[]"), object)
        kind, _, data = self.text.partition(":")
        return np.frombuffer(base64.b64decode(data), kind)


Arrays = tuple[Array, ...]


@dataclass(frozen=True, slots=True)
class CallOutcome:
    state: CallState
    text: str = ""
    arrays: Arrays = ()

    # Known only of a call that was repeated to confirm a change.
    through: tuple[str, ...] = ()
    """The suspected callables that it called."""
    nudged: tuple[Arrays, ...] = ()
    """Its results on inputs that differ by a rounding error."""
    fits_differences: bool | None = None
    """Whether a gradient is the numerical one."""
    arguments: tuple[list[Any], dict[str, Any]] | None = None


@dataclass(frozen=True, slots=True)
class CallTrial:
    call: Call
    outcomes: dict[str, CallOutcome]
    """By mode."""


@dataclass(frozen=True, slots=True)
class Swept:
    """One callable on one side."""

    names: tuple[str, ...]
    area: str = ""
    reason: str | None = None
    """Why it gave nothing to compare."""
    fault: str | None = None
    parameters: tuple[str, ...] | None = None
    """None if it was not called."""
    defaults: dict[str, str] = field(default_factory=dict)
    trials: dict[str, CallTrial] = field(default_factory=dict)

    @property
    def has_calls(self) -> bool:
        """Whether its own calls, or another side's, can say anything."""
        return self.parameters is not None and self.reason != RANDOM
