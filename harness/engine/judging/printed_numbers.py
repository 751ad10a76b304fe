"""Find the numbers in a case's output, each under the words that were printed before it."""

import collections
import functools
import hashlib
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness import logs
from harness.engine.judging import labels
from harness.engine.judging.labels import NOT_FINITE
from harness.engine.judging.masking import Mask
from harness.engine.results.printed import NUMBER, is_left_out
from harness.engine.results.recorded import MOST_LABELS, FoundIn, NumberSeries

MOST_PRINTED = 200_000

_LOG_PREFIX = re.compile(
    r"[IWEF]\d{4} [\d:.]{8,30} +\d+ \S{1,300}:\d+\]"
    r"|\b(?P<level>DEBUG|INFO|WARNING|ERROR|CRITICAL):(?P<logger>[A-Za-z_][\w.]{0,80}):"
)
_OF_A_VARIABLE = "tf.Variable"
_LIBRARIES = ("tensorflow", "absl")
_QUOTES_SOURCE = re.compile(r':\d+: \w{0,80}Warning: |^ *File ".*", line \d')
_LIBRARY_LINE = re.compile(
    r"Epoch \d+: (saving|early stopping|\S+ (improved|did not improve)|ReduceLR|LearningRate)"
    r"|Train on \d|(Non-t|T)rainable params"
)
_VARIABLE = re.compile(r"<(?:tf\.|Keras)?Variable [^<>\[]*?(?:numpy=|value=|>)")
"""Some releases of Keras 3 print one without its values."""
# Keras 3 counts the optimizer in the total, and %timeit makes as many loops as it has time for.
_NO_RESULT = re.compile(r"(Epoch \d+/\d+$|(Total|Optimizer) params: |.* per loop \(mean)")
_FIRST_BEST = re.compile(r"improved from (-?inf|None)")
_KERAS_BAR = re.compile(
    r"""(?<![\d.])(?P<done>\d{1,18})/(?P<total>\d{1,18}|Unknown)
    (?:\ (?P<bar>\[[=>.]+\]|━+))?
    (?P<times>(?:(?:\ -)?\ (?:ETA:\ [\d:]+s?|\d+:[\d:]+|\d+[mu]?s(?:/[a-z]+)?))++)
    (?P<values>(?:\ -\ [^\s:]+:\ (?:-?\d+(?:\.\d+)?(?:e[-+]\d+)?|-?nan|-?inf))*+)""",
    re.VERBOSE,
)
_TQDM_BAR = re.compile(
    r"""(?:(?<!\d)(?P<percent>\d+)%\|[^|]*\|\ *[\w.]+/[\w.]+|(?<![\d.])[\d.]+[A-Za-z]+)
    \ \[\d[\d:]+(?:<[\d:?]+)?,[^,\]]*(?P<values>[^\]]*)\]""",
    re.VERBOSE,
)
_TENSOR_SHAPE = re.compile(r"\bshape=(\([\d, ]*\))(?=,? dtype)|(?<=\], )shape=\([\d, ]*\)")
_MAY_HOLD_NUMBER = re.compile(r"[0-9]|nan|NaN|[iI]nf")
_AFTER_ERASED = re.compile(rf"{labels.ERASED}\W*$")
_FOLLOWING_WORD = re.compile(r"%? ([A-Za-z]\w{0,100})")
_VALUE = re.compile(
    rf"""(?<![\w.@])(?<![A-Za-z][-/])
    (?P<number>(?<![\[(,])[1-9]\d{{0,2}}(?:,\d{{3}})++(?:\.\d+)?(?![,\])\d])|{NUMBER}|{NOT_FINITE})
    | (?<=\d)(?P<imaginary>[-+][\d.]++(?:e[-+]\d+)?)(?=j\b)""",
    re.VERBOSE,
)


@dataclass
class _Found:
    """The numbers of one label so far."""

    texts: list[str] = field(default_factory=list)
    lines: int = 0
    is_aside: bool = True
    is_mean: bool = False


def series_in(output: str, mask: Mask) -> list[NumberSeries]:
    reader, series = _LineReader(), []
    if too_many := next(itertools.islice(re.finditer(NUMBER, output), MOST_PRINTED, None), None):
        series.append(_unread(f"it has more than the limit of {MOST_PRINTED} numbers", output))
        output = output[: output.rfind("\n", 0, too_many.start()) + 1]
    for line in _own_lines(mask.whole_words(logs.without_escapes(output))):
        if line:
            reader.read(line)
    series += [
        NumberSeries.of(
            [float(text) for text in found.texts],
            source=source,
            name=name,
            lines=found.lines,
            decimals=labels.decimals_in(" ".join(found.texts)),
            is_aside=found.is_aside,
            is_mean=found.is_mean,
        )
        for (source, name), found in reader.found.items()
    ]
    if len(series) > MOST_LABELS:
        why = f"it has more than the limit of {MOST_LABELS} labels"
        series[MOST_LABELS:] = [_unread(why, repr(series))]
    return series


def _unread(why: str, text: str) -> NumberSeries:
    digest = hashlib.sha256(text.encode()).hexdigest()
    return NumberSeries(source=FoundIn.PRINTED, unread=why, digest=digest)


def remarks_in(output: str) -> str:
    """The script's words on the lines that `lasting_lines` leaves out whole."""
    words = []
    for line in filter(is_left_out, _own_lines(logs.without_escapes(output))):
        if not _is_logged_by_library(line):
            own = _TQDM_BAR.sub(_tqdm_values, _KERAS_BAR.sub(" ", _LOG_PREFIX.sub(" ", line)))
            plain = re.sub(rf"{NUMBER}(?:{labels.UNIT.pattern}\n)?", " ", own, flags=re.VERBOSE)
            words += re.findall(r"[^\W\d]+", labels.without_circumstances(plain))
    return " ".join(words)


def _own_lines(output: str) -> Iterator[str]:
    """Without warnings, tracebacks, and the table that each Keras draws of a model in its way."""
    has_summary = "Total params: " in output
    is_in_table = quotes_source = False
    for line in output.replace("\b", "").split("\n"):
        line = line.rstrip("\r").rpartition("\r")[2]
        is_source = quotes_source and line.startswith("  ")
        quotes_source = bool(_QUOTES_SOURCE.search(line))
        is_in_table = has_summary and (is_in_table or "Layer (type)" in line)
        if not (is_source or quotes_source or is_in_table):
            yield line.strip()
        is_in_table = is_in_table and "Total params: " not in line


def _is_logged_by_library(line: str) -> bool:
    prefix = _LOG_PREFIX.search(line)
    return bool(prefix and prefix["logger"] in _LIBRARIES)


def _tqdm_values(bar: re.Match[str]) -> str:
    """When an unfinished bar was drawn depends on the clock."""
    return f", {bar['values']}, " if bar["percent"] in ("100", None) else ", "


class _LineReader:
    def __init__(self) -> None:
        self.found: dict[tuple[FoundIn, str], _Found] = collections.defaultdict(_Found)
        self._label = ""
        """That of an array which is not closed yet, or a heading such as "Predictions:"."""
        self._depth = 0
        self._label_in = functools.cache(labels.label_in)
        self._is_incidental = functools.cache(labels.is_incidental)

    def read(self, line: str) -> None:
        if not (_MAY_HOLD_NUMBER.search(line) or line.endswith("(")):
            self._end_line(line, self._label)
            return
        is_aside = bool(_LIBRARY_LINE.match(line))
        if prefix := _LOG_PREFIX.search(line):
            is_aside = prefix["logger"] in _LIBRARIES
            is_notice = is_aside and prefix["level"] != "INFO"  # An Estimator logs its loss.
            line = line[: prefix.start()] if is_notice else _LOG_PREFIX.sub(" ", line)
        if "/" in line:
            line = _TQDM_BAR.sub(_tqdm_values, _KERAS_BAR.sub(self._take_bar, line))
        if "shape=" in line:
            line = _VARIABLE.sub(f", {_OF_A_VARIABLE} ", line)
            line = _TENSOR_SHAPE.sub(self._take_shape, line)
        if line.strip() and not _NO_RESULT.match(line):
            # A checkpoint's best value so far starts as one or the other, by release.
            line = _FIRST_BEST.sub("improved from 0", line)
            self._take_values(labels.without_circumstances(line), is_aside)

    def _take_bar(self, bar: re.Match[str]) -> str:
        is_finished = bar["total"].isdigit() and int(bar["done"]) >= int(bar["total"])
        if is_finished and "ETA" not in bar["times"]:
            source = FoundIn.BAR if bar["bar"] else FoundIn.EPOCH
            is_of_keras_3 = "━" in (bar["bar"] or "")
            for name, text in re.findall(r" - (\S+): (\S+)", bar["values"]):
                found = self.found[source, labels.usual_name(name)]
                found.texts.append(text)
                found.lines += 1
                found.is_mean |= is_of_keras_3 and bar["total"] != "1" and name[:4] != "val_"
        return " "

    def _take_shape(self, shape: re.Match[str]) -> str:
        if sizes := re.findall(r"\d+", shape[1] or ""):
            found = self.found[FoundIn.PRINTED, "tensor shape"]
            found.texts += sizes
            found.lines += 1
        return " "

    def _take_values(self, line: str, is_aside: bool) -> None:
        """A number with no words of its own goes with the one before it."""
        label, is_new, end = self._label, not self._depth, 0
        for value in _VALUE.finditer(line):
            between = line[end : value.start()]
            self._depth = max(self._depth + between.count("[") - between.count("]"), 0)
            if words := self._label_in(between):
                label, is_new = words, True
            unit = labels.UNIT.match(line, value.end())
            end = unit.end() if unit else value.end() + bool(value["imaginary"])
            text = value[0].replace(",", "")
            # "time" says nothing of a later number, unless they are in one list.
            is_its_label = (words and not _AFTER_ERASED.search(between[-100:])) or self._depth
            if not self._is_result(float(text), label if is_its_label else "", bool(unit)):
                label = "" if words and not self._depth else label
                continue
            following = _FOLLOWING_WORD.match(line, end)
            if following and not label:
                label = following[1]
            found = self.found[FoundIn.PRINTED, label]
            found.texts.append(text)
            found.lines += is_new
            is_count = text.isdigit() and bool(following)
            found.is_aside &= is_aside or is_count or label == _OF_A_VARIABLE
            is_new = False
        self._end_line(line[end:].rstrip(), label)

    def _end_line(self, rest: str, label: str) -> None:
        self._depth = max(self._depth + rest.count("[") - rest.count("]"), 0)
        if rest.endswith((":", "(", "[")):
            self._label = self._label_in(rest) or label
        elif self._depth and not self._label_in(rest):
            self._label = label
        else:
            self._label, self._depth = "", 0

    def _is_result(self, value: float, label: str, has_unit: bool) -> bool:
        if not math.isfinite(value):
            return not has_unit
        is_incidental = self._is_incidental(label, has_unit=has_unit)
        return not (is_incidental or labels.is_clock_or_address(value))
