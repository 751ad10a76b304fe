"""Gather what one attempt printed and wrote, and join a cell's attempts into one record."""

import collections
import hashlib
import re
from collections.abc import Mapping, Sequence

from harness.engine.judging.masking import Mask
from harness.engine.judging.printed_numbers import remarks_in, series_in
from harness.engine.judging.written_numbers import WrittenNumbers
from harness.engine.results.printed import LIMIT
from harness.engine.results.recorded import FoundIn, NumberSeries, Recorded, metrics_only
from harness.engine.results.records import Attempt
from harness.files import MEGABYTE

_KERAS_WITH_MEANS = re.compile(r"3\.(\d|10)\.")
"""Up to 3.10, its bar shows the mean of the values after each step."""
# With its line break, since it may have landed in the middle of a line of the script's.
_NATIVE_LOG = re.compile(
    rb"(?:\d{4}-\d\d-\d\d [\d:.]{15}: [IWEF]|[IWEF]\d{4} [\d:.]{8,30} +\d+)"
    rb" \S{1,300}\.(?:cc|h):\d+\].*\n(?:To enable the following instructions.*\n)?"
)


class Recording:
    """One attempt's output and files, as they arrive."""

    def __init__(self, mask: Mask) -> None:
        self.files = WrittenNumbers(mask)
        self._mask = mask
        self._kept = bytearray()
        self._unfinished = b""
        self._digest = hashlib.sha256()
        self._size = 0

    def feed(self, data: bytes) -> None:
        """Of a line that is drawn again and again, only the last drawing is kept."""
        whole, end, rest = (self._unfinished + data).rpartition(b"\n")
        self._keep(whole + end)
        # The last two bytes may be the start of a Windows line break.
        self._unfinished = rest[rest.rfind(b"\r", 0, -2) + 1 :]
        if len(self._unfinished) > LIMIT:
            self._keep(self._unfinished)
            self._unfinished = b""

    def finish(self, printed: bytes | None = None) -> Recorded:
        """`printed` is its standard output, where that came apart from its log."""
        self.feed(b"\n" + (printed or b"") + b"\n")
        series = series_in(self._kept.decode("utf-8", "replace"), self._mask) + self.files.finish()
        if self._size > LIMIT:
            why = f"it is longer than the limit of {LIMIT // MEGABYTE} MB"
            digest = self._digest.hexdigest()
            series.append(NumberSeries(source=FoundIn.PRINTED, unread=why, digest=digest))
        remarks = []
        if printed is not None:
            own = _NATIVE_LOG.sub(b"", printed).decode("utf-8", "replace")
            remarks.append(remarks_in(self._mask(own)))
        return Recorded(series=tuple(map(self._masked, series)), remarks=tuple(remarks))

    def _keep(self, lines: bytes) -> None:
        if b".cc:" in lines or b".h:" in lines:
            lines = _NATIVE_LOG.sub(b"", lines)
        if b"\r" in lines:
            drawn = (line.rstrip(b"\r").rpartition(b"\r")[2] for line in lines.split(b"\n"))
            lines = b"\n".join(drawn)
        self._digest.update(lines)
        if (room := LIMIT - self._size) > 0:
            self._kept += lines[: lines.rfind(b"\n", 0, room) + 1]
        self._size += len(lines)

    def _masked(self, series: NumberSeries) -> NumberSeries:
        texts = {"name": self._mask(series.name), "file": self._mask(series.file)}
        return series.model_copy(
            update=texts | {"values": self._mask.whole_words(series.values, "0")}
        )


def recorded_by(attempts: Sequence[Attempt], packages: Mapping[str, str]) -> Recorded | None:
    """Of those that ended well. None where the result's own `metrics` say all that there is."""
    ended = [each for each in attempts if each.outcome.has_ended_well]
    parts = [each.recorded for each in ended if each.recorded]
    if not parts and not (len(attempts) > 1 and any(each.metrics for each in ended)):
        return None
    parts += [metrics_only(each.metrics) for each in ended]
    counts = collections.Counter(series for part in parts for series in part.series)
    has_means = bool(_KERAS_WITH_MEANS.match(packages.get("keras", "")))
    return Recorded(
        runs=len(ended),
        series=tuple(
            series.model_copy(update={"runs": runs, "is_mean": series.is_mean and has_means})
            for series, runs in counts.items()
        ),
        is_metrics_only=all(part.is_metrics_only for part in parts),
        remarks=tuple(dict.fromkeys(remark for part in parts for remark in part.remarks)),
    )
