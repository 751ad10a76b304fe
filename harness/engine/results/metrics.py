"""The numbers that a command reports, and what counts as a change in them."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from harness.errors import parsed
from harness.outcomes import Better

MOST = 10_000
_TINY = 1e-9
# What `default=str` or `repr` makes of a NumPy or TensorFlow scalar, and strict JSON of a NaN.
_AS_TEXT = re.compile(
    r"(?:tf\.Tensor\(|np\.\w+\()?"
    r"(-?(?:(?:0|[1-9]\d*)(?:\.\d*)?(?:e[-+]\d+)?|inf|Infinity)|nan|NaN)"
    r"(?:, shape=\(\), dtype=\w+\)|\))?"
)


def parse_metrics(text: str) -> dict[str, float]:
    """Nested objects and lists give dotted names. Raises ValueError if it is no JSON object."""
    try:
        data = json.loads(text)
        if not isinstance(data, dict):
            raise ValueError("it is not an object")
        numbers = dict(_numbers("", data))
    except (RecursionError, OverflowError) as error:
        raise ValueError(str(error)) from None
    if len(numbers) > MOST:
        raise ValueError(f"it holds more than {MOST} numbers")
    return numbers


def directions_in(text: str) -> dict[str, Better]:
    """Of a file that `parse_metrics` took, such as {"loss": 1, "better": {"loss": "lower"}}."""
    ways = json.loads(text).get("better")
    named = ways.items() if isinstance(ways, dict) else ()
    return {name: Better(way) for name, way in named if way in tuple(Better)}


def _numbers(name: str, value: object) -> Iterator[tuple[str, float]]:
    if isinstance(value, int | float):
        yield name, float(value)
    elif isinstance(value, str) and (number := _AS_TEXT.fullmatch(value)):
        yield name, float(number[1])
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(f"{name}.{key}" if name else str(key), item)


@dataclass(frozen=True)
class Margin:
    relative: float = 0.0
    absolute: float = _TINY


USUAL_MARGIN = Margin(relative=0.01)


@dataclass(frozen=True)
class Tolerance:
    default: Margin | None = None
    named: Mapping[str, Margin] = field(default_factory=dict)

    def given_for(self, name: str) -> Margin | None:
        return self.named.get(name, self.default)

    def allows(self, name: str, before: float, after: float) -> bool:
        margin = self.given_for(name) or USUAL_MARGIN
        return abs(after - before) <= max(margin.relative * abs(before), margin.absolute)


def parse_tolerance(text: str) -> Tolerance:
    """`5%` is relative, `0.05` absolute, and `loss=5%` is for one metric. Commas join them."""
    margins = {}
    for part in text.split(","):
        name, _, amount = (word.strip() for word in part.rpartition("="))
        try:
            number = float(amount.removesuffix("%"))
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf:
            raise ValueError(f"'{part}' is not a tolerance. Write 5%, 0.05 or loss=5%.")
        margins[name] = (
            Margin(relative=number / 100) if amount.endswith("%") else Margin(absolute=number)
        )
    return Tolerance(margins.pop("", None), margins)


def read_tolerance(flag: str | None) -> Tolerance:
    return parsed("--tolerance", parse_tolerance, flag) if flag else Tolerance()
