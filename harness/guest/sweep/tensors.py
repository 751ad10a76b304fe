"""Describe a tensor by its domain, shape and dtype, and write it as source text."""

import functools
import re
from typing import Any, List, NamedTuple, Optional, Tuple, Union

import numpy as np

from .prelude import numbers

Shape = Tuple[int, ...]

_LONGEST_LITERAL = 16
_RANGES = {
    "any": (-3, 3),
    "small": (-0.9, 0.9),
    "unit": (0.05, 0.95),
    "positive": (0.3, 3),
    "above_one": (1.1, 4),
    "pixels": (1, 250),
}
_WORDS = ["the cat sat", "On The", " mat, 12 ", "caf\u00e9", "a b  c", "cat", "the"]
_REPEATED = {
    "zeros": [0.0],
    "halves": [0.5, -1.0, 2.5, 0.0, 1.0, -0.5, 7.0, 1.5, -2.5, 2.0, -6.0, 20.0, -3.0],
    "large values": [100.0, -1e30, 1e4, -100.0, 1e-30, 1e30, -1e4],
    "infinities": [np.inf, 0.5, -1.5, -np.inf, 2.25],
    "NaN": [0.5, np.nan, -1.5, 2.25, 0.75, -0.25, 1.25],
}
EDGES = tuple(_REPEATED)
_HOLE = re.compile(r"<([a-z_]+)(?::([\w,*/+-]*))?(?: (\w+))?>")


class Tensor(NamedTuple):
    domain: str
    shape: Shape
    dtype: str
    salt: int = 0
    is_pinned: bool = False
    """Its dtype does not follow that of the others."""
    values: Optional[Tuple[Any, ...]] = None
    """Those of an example, in place of the domain's."""

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype


Argument = Tuple[Union[str, Tensor], ...]
"""Source text with tensors in it."""


def argument(pattern: str, shape: Shape, dtype: str, salt: int, is_pinned: bool) -> Argument:
    """A pattern of `domains.py`, for a call whose main input has this shape."""
    sides = {"n": shape[0] if shape else 1, "c": shape[-1] if shape else 1, "r": len(shape)}
    spatial = len(shape[1:-1])
    spans = {"s": shape, "b": shape[:-1], "k": (2,) * spatial, "o": (1,) * spatial}
    for name, value in {**sides, **{k: list(v) for k, v in spans.items()}}.items():
        pattern = pattern.replace("$" + name, str(value))
    pieces: List[Union[str, Tensor]] = []
    text, *rest = _HOLE.split(pattern)
    for domain, dimensions, own, after in zip(*[iter(rest)] * 4):
        words = filter(None, ("s" if dimensions is None else dimensions).split(","))
        sizes = [spans[word] if word in spans else (eval(word, dict(sides)),) for word in words]
        size = tuple(side for each in sizes for side in each)
        kind = dtype if is_pinned and pattern[0] in "<[" else own or dtype
        pieces += [text, Tensor(domain, size, kind, salt + len(pieces), is_pinned or bool(own))]
        text = after
    return (*pieces, text)


@functools.lru_cache(maxsize=4096)
def source(tensor: Tensor) -> str:
    domain, shape, dtype, salt = tensor[:4]
    is_long = np.prod(shape) > _LONGEST_LITERAL and tensor.values is None
    if not np.prod(shape):
        return f'tf.zeros({list(shape)}, "{dtype}")'
    if is_long and domain in _REPEATED:
        values = f"np.resize({literal(_repeated(tensor))}, {shape})"
    elif is_long and domain in _RANGES and tensor.is_float:
        values = "numbers({}, {}, {}, {})".format(shape, *_RANGES[domain], salt)
    else:
        values = literal(_values(tensor).tolist())
    return f'tf.constant({values}, "{dtype}")'


def literal(value: Any) -> str:
    text = ascii(value)
    return text if "'" in text else re.sub(r"\b(nan|inf)\b", r"np.\1", text)


def _repeated(tensor: Tensor) -> List[float]:
    return list(map(float, np.roll(_REPEATED[tensor.domain], tensor.salt)))


def _tiled(values: Any, shape: Shape) -> Any:
    """An old NumPy cannot resize to a scalar."""
    return np.resize(values, int(np.prod(shape))).reshape(shape)


def _values(tensor: Tensor) -> Any:
    domain, shape, dtype, salt = tensor[:4]
    if tensor.values is not None:
        values = np.reshape(np.array(tensor.values, object if dtype == "string" else None), shape)
    elif dtype == "string":
        words = ["1.5", "2", "-3", "40"] if domain == "digits" else _WORDS
        values = _tiled(np.roll(words, salt), shape)
    elif dtype == "bool":
        values = numbers(shape, 0, 1, salt) < 0.6
    else:
        values = _numbers(tensor)
    if "int" in dtype:  # Away from zero, so that none is divided by it.
        values = (np.sign(values) * np.ceil(np.abs(values))).astype(int)
        return np.abs(values) if "uint" in dtype else values
    if "complex" in dtype and domain in _RANGES:
        return values + 1j * numbers(shape, -1, 1, salt + 1)
    return values


def _numbers(tensor: Tensor) -> Any:
    domain, shape, _, salt = tensor[:4]
    if domain in _REPEATED:
        return _tiled(_repeated(tensor), shape)
    if domain in _RANGES:
        return numbers(shape, *_RANGES[domain], salt)
    unit, count = numbers(shape, 0.05, 0.95, salt), np.arange(int(np.prod(shape))).reshape(shape)
    if domain in ("index", "bits"):
        return np.floor(unit * (3 if domain == "index" else 2))
    if domain == "counting":
        return count
    if domain == "sorted":
        return np.round(count * 0.7 + unit / 2, 3)
    if domain == "segments":
        return count // 2
    if domain == "sparse":
        return np.where((count + salt) % 3 == 1, 0, np.round(unit * 4, 3))
    if domain == "probabilities":
        return np.round(unit / unit.sum(-1, keepdims=True), 3)
    if domain == "one_hot":
        return 1.0 * (unit == unit.max(-1, keepdims=True))
    if domain == "boxes":
        return np.round(unit * 0.45 + _tiled([0, 0, 0.5, 0.5], shape), 3)
    if len(shape) < 2:
        raise ValueError(f"A {domain} matrix cannot have the shape {shape}")
    # A heavy diagonal keeps a matrix far from singular, and its eigenvalues apart.
    diagonal = np.eye(shape[-2], shape[-1]) * (2 + 1.5 * np.arange(shape[-1]))
    matrix = unit - 0.4 + diagonal
    if domain == "definite":
        matrix = (matrix + np.swapaxes(matrix, -1, -2)) / 2
    return np.round(np.tril(matrix) if domain == "lower" else matrix, 3)
