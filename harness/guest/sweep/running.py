"""Run a call, and turn what it gives into an outcome that can be sent to the host."""

import base64
import functools
import re
from typing import Any, Dict, List, Mapping, Optional, Sequence

import numpy as np
import tensorflow as tf

from . import prelude
from .program import API, Call

Outcome = Dict[str, Any]

_MOST_NUMBERS = 512
_MOST_PARTS = 64
_ESCAPES = re.compile(r"\x1b\[\d*m")
_PREAMBLE = re.compile(r"(?s)^Exception encountered when calling.*?\n\n|\{\{function_node \S+\}\} ")


class Watch:
    """Tells the parent process what runs, and knows what has killed an earlier worker."""

    def __init__(self, current: Any, beats: Any, fatal: Mapping[str, Outcome]) -> None:
        self._current, self._beats, self.fatal = current, beats, fatal

    def starting(self, step: str) -> Optional[Outcome]:
        self._current.value = step.encode()
        self._beats.value += 1
        return self.fatal.get(step)


def run(target: Any, call: Call, modes: Sequence[str], watch: Watch) -> Dict[str, Outcome]:
    """The modes share one setup. After a first one that gives no result, the others are not run."""
    outcomes: Dict[str, Outcome] = {}
    names, key = None, call.key
    for mode in modes:
        outcome = watch.starting(key + mode)
        if outcome is None:
            try:
                names = names or prepared(target, call)
                outcome = encoded(eval(call.in_mode(mode), names))
            except Exception as error:
                outcome = raised(error)
        outcomes[mode] = outcome
        if mode == modes[0] and outcome["state"] != "result":
            break
    return outcomes


def prepared(target: Any, call: Call, **replaced: Any) -> Dict[str, Any]:
    names = {**vars(prelude), API: target}
    names.update({name: _input(source) for name, source, _ in call.inputs}, **replaced)
    exec(call.setup, names)
    return names


@functools.lru_cache(maxsize=4096)
def _input(source: str) -> Any:
    return eval(source, vars(prelude))


def raised(error: Exception) -> Outcome:
    text = _PREAMBLE.sub("", _ESCAPES.sub("", str(error))).strip().partition("\n")[0]
    is_machines = isinstance(error, (MemoryError, tf.errors.ResourceExhaustedError))
    state = "out of memory" if is_machines else "raises"
    return {"state": state, "text": f"{type(error).__name__}: {text}"[:240]}


def encoded(result: Any) -> Outcome:
    parts = prelude.parts(result)
    arrays = [_encoded(each) for each in parts[:_MOST_PARTS]]
    if any(each is None for each in arrays):
        return {"state": "opaque", "text": type(result).__name__}
    return {"state": "result", "arrays": arrays}


def _encoded(part: Any) -> Optional[List[Any]]:
    """Its dtype, its shape, and its values or an even sample of them."""
    if part is None:
        return ["None", [], ""]
    if isinstance(part, tf.Tensor):
        if part.dtype in (tf.variant, tf.resource):
            return None
        array, dtype = np.asarray(part.numpy()), part.dtype.name
    elif isinstance(part, (bool, int, float, str, bytes)) or hasattr(part, "__array__"):
        array = np.asarray(part)
        dtype = "string" if array.dtype.kind in "OSU" else array.dtype.name
    else:
        return None
    values = array.ravel()[:: array.size // _MOST_NUMBERS + 1]
    if dtype == "string":
        if not all(isinstance(each, (str, bytes)) for each in values):
            return None
        texts = [each if isinstance(each, bytes) else each.encode() for each in values]
        return [dtype, array.shape, ascii(list(map(bytes, texts)))]
    if values.dtype.names:  # A quantized type.
        values = values[values.dtype.names[0]]
    if values.dtype.kind not in "biufc" or dtype.startswith(("bfloat", "float8")):
        values = values.astype("float32")
    return [
        dtype,
        array.shape,
        values.dtype.str + ":" + base64.b64encode(values.tobytes()).decode(),
    ]


def is_telling(outcome: Outcome) -> bool:
    """Whether it holds numbers, all of them finite."""
    sizes = []
    for dtype, shape, text in outcome.get("arrays", ()):
        if "float" in dtype or "complex" in dtype:
            kind, _, data = text.partition(":")
            if not np.isfinite(np.frombuffer(base64.b64decode(data), kind)).all():
                return False
        sizes.append(dtype != "None" and 0 not in shape)
    return any(sizes)
