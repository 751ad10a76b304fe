"""Gather what one attempt printed and wrote, and join a cell's attempts into one record."""

import collections
import re
from collections.abc import Mapping, Sequence

from harness.engine.judging.masking import Mask
from harness.engine.judging.printed_numbers import PrintedNumbers, remarks_in, series_in
from harness.engine.judging.written_numbers import WrittenNumbers
from harness.engine.results.recorded import NumberSeries, Recorded, metrics_only
from harness.engine.results.records import Attempt

_KERAS_WITH_MEANS = re.compile(r"3\.(\d|10)\.")
"""Up to 3.10, its bar shows the mean of the values after each step."""


class Recording:
    """One attempt's output and files, as they arrive."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self.log = PrintedNumbers()
        self.printed = PrintedNumbers()
        """Standard output, where that comes apart from the log."""
        self.files = WrittenNumbers(mask)

    def finish(self, *, with_remarks: bool) -> Recorded:
        printed, log = self.printed.finish(), self.log.finish()
        series = [
            *series_in(printed + log, self._mask),
            *self.printed.beyond_limit(),
            *self.log.beyond_limit(),
            *self.files.finish(),
        ]
        return Recorded(
            series=tuple(map(self._masked, series)),
            remarks=(remarks_in(self._mask(printed)),) if with_remarks else (),
        )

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
