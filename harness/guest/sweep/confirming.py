"""Run calls that the host names. For a suspected change, also gather what could explain it."""

import contextlib
import inspect
import sys
from typing import Any, Dict, List, Mapping, Optional, Sequence, Set

import numpy as np
import tensorflow as tf

from . import prelude
from .program import API, EAGER, GRADIENT, Call
from .running import Outcome, Watch, encoded, prepared, run
from .subjects import named, unwrapped

_REPEATS = 5
_ULPS = {"float16": 2e-3, "bfloat16": 2e-2, "float64": 1e-15, "complex128": 1e-15}
_STEPS = (4e-3, 2e-3)


def replay(asked: Mapping[str, Any], watch: Watch, suspects: Mapping[Any, str]) -> Dict[str, Any]:
    """`suspects` are the callables that may have changed, by their code."""
    target, trials = named(asked["name"]), {}
    for fields, modes in asked["calls"]:
        call, outcomes = Call(*fields), {}
        for mode in modes:
            if suspects:
                outcomes[mode] = _examined(target, call, mode, watch, suspects)
            else:
                outcomes.update(run(target, call, [mode], watch))
        trials[call.key] = {"call": call, "outcomes": outcomes}
    return {"names": [asked["name"]], "trials": trials}


def code_of(names: Sequence[str]) -> Dict[Any, str]:
    found = {}
    for name in names:
        target = unwrapped(named(name))
        for each in vars(target).values() if inspect.isclass(target) else [target]:
            if inspect.isfunction(each):
                found[unwrapped(each).__code__] = name
    return found or {None: ""}


def _examined(
    target: Any, call: Call, mode: str, watch: Watch, suspects: Mapping[Any, str]
) -> Outcome:
    reached: Set[Any] = set()
    sys.setprofile(lambda frame, *_: reached.add(frame.f_code))
    try:
        outcome = run(target, call, [mode], watch)[mode]
    finally:
        sys.setprofile(None)
    repeats = _REPEATS if outcome["state"] == "result" else 1
    if any(_gist(run(target, call, [mode], watch)[mode]) != _gist(outcome) for _ in range(repeats)):
        return {"state": "unstable"}
    outcome = dict(outcome, through=sorted({suspects[each] for each in reached & suspects.keys()}))
    if outcome["state"] == "result" and not watch.starting(f"beside {call.key}{mode}"):
        with contextlib.suppress(Exception):  # These only add to what is known.
            outcome["nudged"] = [_nudged(target, call, mode, salt) for salt in (1, 2, 3)]
        with contextlib.suppress(Exception):
            if mode == GRADIENT:
                outcome["fits_differences"] = _fits_differences(target, call)
            elif call.expression.startswith(API + "("):
                outcome["arguments"] = _arguments(call)
    return outcome


def _gist(outcome: Outcome) -> Any:
    """An error's text may hold an address or a counter."""
    return outcome["state"], outcome.get("arrays")


def _moved(call: Call, names: Mapping[str, Any], change: Any) -> Dict[str, Any]:
    moved = {}
    for salt, name in enumerate(call.continuous):
        tensor = names[name]
        values = tensor.numpy().astype("complex128" if tensor.dtype.is_complex else "float64")
        moved[name] = tf.constant(change(values, tensor.dtype.name, salt), tensor.dtype)
    return moved


def _nudged(target: Any, call: Call, mode: str, turn: int) -> Any:
    """The result once each input has moved by a rounding error, which shows its conditioning."""

    def nudge(values: Any, dtype: str, salt: int) -> Any:
        signs = np.sign(prelude.numbers(values.shape, -1, 1, 40 + 7 * turn + salt) + 1e-6)
        return values * (1 + signs * _ULPS.get(dtype, 3e-7))

    names = prepared(target, call, **_moved(call, prepared(target, call), nudge))
    return encoded(eval(call.in_mode(mode), names))["arrays"]


def _fits_differences(target: Any, call: Call) -> Optional[bool]:
    """Whether the gradient gives the slope along one direction. None at a kink or a jump."""
    names = prepared(target, call)
    if any(names[name].dtype.name not in ("float32", "float64") for name in call.continuous):
        return None

    def direction(values: Any, salt: int) -> Any:
        return prelude.numbers(values.shape, 0.2, 1, 50 + salt)

    def total_at(step: float) -> float:
        moved = _moved(call, names, lambda values, _, salt: values + step * direction(values, salt))
        parts = prelude.weighted(eval(call.in_mode(EAGER), {**names, **moved}))
        return float(sum(np.sum(np.real(it.numpy() * weights.numpy())) for it, weights in parts))

    gradients = eval(call.in_mode(GRADIENT), names)[: len(call.continuous)]
    arrays = [(salt, prelude.parts(each)[0]) for salt, each in enumerate(gradients)]
    own = sum(np.sum(each * direction(each, salt)) for salt, each in arrays if each is not None)
    slopes = [(total_at(h) - total_at(0)) / h for step in _STEPS for h in (step, -step)]
    allowed = 0.02 * max(map(abs, slopes)) + 2e-3
    if not np.ptp(slopes) < allowed:
        return None
    return bool(abs(own - np.mean(slopes)) < allowed)


def _arguments(call: Call) -> List[Any]:
    """As plain values, for NumPy and SciPy to be asked the same."""

    def plain(value: Any) -> Any:
        if isinstance(value, tf.Tensor) and np.size(value) < 512:
            return {"array": encoded(value)["arrays"][0]}
        if isinstance(value, (list, tuple)):
            return list(map(plain, value))
        if value is None or isinstance(value, (bool, int, float, str)):
            return value
        raise TypeError(value)

    args, options = eval(call.expression, prepared(lambda *a, **k: (a, k), call))
    return [plain(args), {name: plain(value) for name, value in options.items()}]
