"""The numbers that a run printed, wrote and reported, in the form in which results keep them."""

import array
import base64
import zlib
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, Self

from pydantic import Field

from harness.engine.results.record import Record

MOST_NUMBERS = 2_000_000
"""In the files of one attempt."""
MOST_LABELS = 10_000
"""In its output, and again in its files."""

_MOST_AS_TEXT = 100
_WIDTHS = {"f": 4, "d": 8}


class FoundIn(StrEnum):
    METRIC = "metric"
    PRINTED = "printed"
    BAR = "bar"
    """The last drawing of one of Keras's progress bars."""
    EPOCH = "epoch"
    """The line that Keras prints in place of a bar, with `verbose=2`."""
    FILE = "file"


class NumberSeries(Record):
    """The numbers under one label, in order: each loss that was printed, a column, or an array."""

    source: FoundIn
    file: str = ""
    name: str = ""
    runs: int = Field(1, ge=1)
    """How many attempts gave exactly these."""
    values: str = ""
    """A few numbers, with spaces between them."""
    packed: str = ""
    """Many numbers: `f` or `d` for their width, then their bytes, compressed and in Base64."""
    shape: tuple[int, ...] = ()
    """Of an array or a table."""
    lines: int = 0
    """How many times its label was printed."""
    decimals: int = Field(0, ge=0, le=100)
    """The most that any of its numbers was written with."""
    is_aside: bool = False
    """A library printed it, or it is a count in a sentence. Such lines come and go."""
    is_mean: bool = False
    """It is from a bar that shows the mean of all steps so far, and not the last value."""
    unread: str = ""
    """Why its numbers are not here. `digest` then stands for its bytes."""
    digest: str = ""

    @classmethod
    def of(cls, numbers: Sequence[float], **facts: Any) -> Self:
        if len(numbers) <= _MOST_AS_TEXT:
            text = " ".join(repr(float(each)).removesuffix(".0") for each in numbers)
            return cls(values=text, **facts)
        wide = array.array("d", numbers)
        narrow = array.array("f", wide)
        kept = narrow if array.array("d", narrow).tobytes() == wide.tobytes() else wide
        # Signs and exponents compress only once they lie side by side.
        data, width = kept.tobytes(), kept.itemsize
        planes = b"".join(data[start::width] for start in range(width))
        packed = base64.b64encode(zlib.compress(planes, 1)).decode()
        return cls(packed=kept.typecode + packed, **facts)

    def numbers(self) -> "array.array[float]":
        """Raises ValueError if the record is damaged."""
        if not (self.values.strip() or self.packed or self.unread):
            raise ValueError(f"{self.name or self.file or 'output'} holds no number")
        if not self.packed:
            return array.array("d", map(float, self.values.split()))
        unpacker = zlib.decompressobj()
        try:
            width = _WIDTHS[self.packed[0]]
            planes = unpacker.decompress(base64.b64decode(self.packed[1:]), 16 * MOST_NUMBERS)
        except (KeyError, zlib.error) as error:
            raise ValueError(error) from None
        if not (unpacker.eof and planes) or len(planes) % width:
            raise ValueError("its numbers are cut short")
        data, count = bytearray(len(planes)), len(planes) // width
        for start in range(width):
            data[start::width] = planes[start * count : (start + 1) * count]
        return array.array(self.packed[0], data)


class Recorded(Record):
    """What the attempts that ended well gave. A label has one series for each way that it went."""

    runs: int = Field(1, ge=1)
    series: tuple[NumberSeries, ...] = ()
    is_metrics_only: bool = False
    """Its output and its files were not read, as for a test."""
    remarks: tuple[str, ...] = ()
    """With `--compare-output`, the words on the lines of bars and logs, which `outputs` lacks."""

    @classmethod
    def of_metrics(cls, metrics: Mapping[str, float]) -> Self:
        series = (NumberSeries.of([v], source=FoundIn.METRIC, name=k) for k, v in metrics.items())
        return cls(series=tuple(series), is_metrics_only=True)
