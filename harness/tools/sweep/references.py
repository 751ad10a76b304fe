"""Say which side is wrong, where NumPy, SciPy or a numerical gradient agrees with just one."""

import importlib
import re
import warnings
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from harness.guest.sweep.program import Call
from harness.tools.sweep.differences import SweepKind, excess
from harness.tools.sweep.records import Array, CallOutcome, CallState

Wrong = Literal["before", "after"]

# Only in these modules does a name that NumPy or SciPy has too mean what it means there.
_LIKE_NUMPY = re.compile(r"tf\.((math|linalg|signal|experimental\.numpy|keras\.ops|raw_ops)\.)?\w+")
_SPECIAL = {
    "lgamma": "gammaln", "igamma": "gammainc", "igammac": "gammaincc", "sigmoid": "expit",
    "log_sigmoid": "log_expit",
}  # fmt: skip
_LINALG = ("expm", "logm", "sqrtm")
_NO_ARITHMETIC = re.compile(r"save|load|from|copyto|put|place|fill_|empty")


def wrong_side(
    name: str, call: Call, kind: SweepKind, old: CallOutcome, new: CallOutcome
) -> tuple[Wrong | None, str | None]:
    """With the reason."""
    is_right: list[bool | None] = [None, None]
    why = None
    if kind in (SweepKind.CRASH, SweepKind.HANG):
        is_right = [each.state not in (CallState.CRASHES, CallState.HANGS) for each in (old, new)]
        why = "no input should end or stall the process"
    elif kind is SweepKind.GRADIENT:
        is_right = [old.fits_differences, new.fits_differences]
        why = "the numerical gradient agrees with the other"
    elif kind in (SweepKind.VALUE, SweepKind.SHAPE) and new.arguments:
        function, origin = _counterpart(name)
        if function and (expected := _result_of(function, *new.arguments)) is not None:
            is_right = [_agrees(call, each, expected) for each in (old, new)]
            why = f"{origin} agrees with the other"
    if is_right == [True, False]:
        return "after", why
    return ("before", why) if is_right == [False, True] else (None, None)


def _counterpart(name: str) -> tuple[Callable[..., Any] | None, str]:
    name = re.sub(r"\.(special\.)?bessel_|\.special\.", ".", name)
    word = re.sub(r"^reduce_", "", name.rpartition(".")[2].lower())
    if _LIKE_NUMPY.fullmatch(name) and not _NO_ARITHMETIC.match(word):
        modules = ["scipy.linalg"] if word in _LINALG else ["numpy", "numpy.linalg", "numpy.fft"]
        word = _SPECIAL.get(word, word)
        for module in [*modules, "scipy.special"]:
            function = getattr(importlib.import_module(module), word, None)
            is_of_arrays = isinstance(function, np.ufunc) or hasattr(function, "_implementation")
            if callable(function) and (is_of_arrays or module.startswith("scipy")):
                return function, f"{module}.{word}"
    return None, ""


def _result_of(function: Callable[..., Any], args: list[Any], options: dict[str, Any]) -> Any:
    if not args:  # A generated operation is given its tensors by name.
        args = [options[name] for name in options if isinstance(options[name], dict)]
        options = {name: value for name, value in options.items() if not isinstance(value, dict)}
    try:
        with warnings.catch_warnings(action="ignore"):
            named = {name: _value(value) for name, value in options.items()}
            result = np.asarray(function(*map(_value, args), **named))
    except Exception:  # It takes other arguments than its namesake.
        return None
    return result if result.dtype.kind in "biufc" else None


def _value(given: Any) -> Any:
    if isinstance(given, list):
        return tuple(map(_value, given))
    if not isinstance(given, dict):
        return given
    array = Array(*given["array"])
    values = array.values.reshape(array.shape)
    return values.astype({"f": float, "c": complex}.get(values.dtype.kind, values.dtype))


def _agrees(call: Call, outcome: CallOutcome, expected: Any) -> bool | None:
    if len(outcome.arrays) != 1:
        return None
    (array,) = outcome.arrays
    if array.shape != expected.shape or array.dtype in ("string", "None"):
        return False
    if len(array.values) != expected.size:
        return None
    return not excess(call, array, expected.ravel(), expected.dtype.name).any()
