"""Read the numbers in the CSV, JSON, .npy and .npz files that a case wrote."""

import collections
import csv
import hashlib
import io
import itertools
import json
import math
import re
import zipfile
from collections.abc import Iterator, Sequence

from harness import logs
from harness.engine.judging import labels
from harness.engine.judging.masking import Mask
from harness.engine.results.printed import NUMBER
from harness.engine.results.recorded import MOST_LABELS, MOST_NUMBERS, FoundIn, NumberSeries
from harness.files import MEGABYTE, decode
from harness.guest.workspace import MOST_BYTES, MOST_FILES

_Shape = tuple[int, ...]

_TOO_MUCH = (
    f"it is past the limits of {MOST_BYTES // MEGABYTE} MB and {MOST_FILES} files for one run"
)
_MOST_NAMED_ROWS = 100
_IS_NUMBER = re.compile(rf"\s*({NUMBER}|{labels.NOT_FINITE})%?\s*")
_IN_ARRAY = re.compile(rf"(?<![\w.])(?:{NUMBER}|{labels.NOT_FINITE})")
_MISSING = ("", "NA", "N/A", "null", "None")
# A time, a process or a temporary name. A short number may be a fold or an epoch.
_STAMP = re.compile(r"tmp\w{6,}|(?<![a-z])(?=[a-f]*\d)[\da-f]{6,}(?![a-z])|\d{4,}(?:[-_:.T]\d+)*")


class WrittenNumbers:
    """Takes the files as the guest sends them, each whole or only as a digest."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._files: dict[str, list[NumberSeries]] = {}
        self._numbers_left, self._labels_left = MOST_NUMBERS, MOST_LABELS

    def feed(self, name: str, data: bytes, digest: str | None = None) -> None:
        try:
            if digest:
                raise ValueError(_TOO_MUCH)
            self._files[name] = self._read(name, data)
        except Exception as error:  # Readers of damaged archives raise many kinds.
            unread = logs.one_line(self._mask(str(error) or type(error).__name__), 100)
            digest = digest or hashlib.sha256(data).hexdigest()
            self._files[name] = [NumberSeries(source=FoundIn.FILE, unread=unread, digest=digest)]

    def finish(self) -> list[NumberSeries]:
        """A stamp in a file's name is left out, unless it tells the file from another."""
        plain = {name: _STAMP.sub("*", name) for name in self._files}
        counts = collections.Counter(plain.values())
        return [
            series.model_copy(update={"file": plain[name] if counts[plain[name]] == 1 else name})
            for name, found in self._files.items()
            for series in found
        ]

    def _read(self, name: str, data: bytes) -> list[NumberSeries]:
        suffix = name.rpartition(".")[2].lower()
        if suffix in ("npy", "npz"):
            columns = _of_arrays(data, self._numbers_left)
        else:
            text = self._mask.whole_words(decode(data).text, "null")
            columns = _of_table(text) if suffix in ("csv", "tsv") else _of_json(text)
        found = list(itertools.islice(columns, self._labels_left + 1))
        if len(found) > self._labels_left:
            raise ValueError(f"it is past the limit of {MOST_LABELS} columns and keys")
        count = sum(math.prod(each.shape) for each in found)
        _check_count(count, self._numbers_left)
        self._numbers_left -= count
        self._labels_left -= len(found)
        return found


def _column(name: str, numbers: Sequence[float], **facts: object) -> Iterator[NumberSeries]:
    """Nothing, if it tells of the run or holds no number."""
    is_incidental = labels.is_incidental(name, is_whole=all(each % 1 == 0 for each in numbers))
    if not (is_incidental or all(map(labels.is_clock_or_address, numbers))):
        yield NumberSeries.of(numbers, source=FoundIn.FILE, name=name, **facts)


def _check_count(count: int, left: int) -> None:
    if count > left:
        raise ValueError(f"it is past the limit of {MOST_NUMBERS} numbers")


def _of_arrays(data: bytes, left: int) -> Iterator[NumberSeries]:
    import numpy as np

    is_archive = data.startswith(b"PK")
    if is_archive:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        _check_count(sum(member.file_size for member in members) // 16, left)
    loaded = np.load(io.BytesIO(data), allow_pickle=False)
    for name, whole in loaded.items() if is_archive else [("", loaded)]:
        for part in whole.dtype.names or ("",):
            array = whole[part] if part else whole
            if array.dtype.kind == "c":
                array = np.stack([array.real, array.imag], axis=-1)
            if array.dtype.kind in "biuf":
                _check_count(array.size, left)
                left -= array.size
                numbers = memoryview(array.astype(np.float64).ravel())
                yield from _column(f"{name} {part}".strip(), numbers, shape=array.shape)


def _of_table(text: str) -> Iterator[NumberSeries]:
    rows = _rows_of(text)
    has_header = rows and not any(map(_IS_NUMBER.fullmatch, rows[0]))
    header = [labels.usual_name(cell.strip()) for cell in rows.pop(0)] if has_header else []
    counts = collections.Counter(header)
    titles = {at: title for at, title in enumerate(header) if title and counts[title] == 1}
    width, names = max(map(len, rows), default=0), _row_names(rows)
    _check_count(width * len(rows) // 4, MOST_NUMBERS)  # One long row would pad all the others.
    is_bare = not header and width - bool(names) == 1
    for at, cells in enumerate(itertools.zip_longest(*rows, fillvalue="?")):
        title = "" if is_bare else titles.get(at, f"column {at + 1}")
        if not names:
            yield from _of_cells(title, cells)
        for name, cell in zip(names, cells, strict=False):
            if at and not labels.is_incidental(name, is_whole=cell.strip().isdigit()):
                yield from _of_cells(f"{name} {title}".strip(), [cell])


def _rows_of(text: str) -> list[list[str]]:
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    delimiter = next((each for each in "\t;," if lines and each in lines[0]), None)
    if lines and not delimiter and all(map(_IS_NUMBER.fullmatch, lines[-1].split())):
        return [line.split() for line in lines]  # As np.savetxt writes.
    if delimiter == ";":
        lines = [line.replace(",", ".") for line in lines]
    return list(csv.reader(lines, delimiter=delimiter or ","))


def _row_names(rows: Sequence[Sequence[str]]) -> list[str]:
    """Those of a short table whose first column names each row, such as one of metrics."""
    firsts = [row[0].strip() for row in rows] if len(rows) <= _MOST_NAMED_ROWS else []
    names = [labels.label_in(labels.without_circumstances(first)) for first in firsts]
    is_named = all(names) and len(set(names)) == len(names)
    return names if is_named and not any(map(_IS_NUMBER.fullmatch, firsts)) else []


def _of_cells(name: str, cells: Sequence[str], shape: _Shape = (0,)) -> Iterator[NumberSeries]:
    """Among numbers an empty cell is a NaN, which is how pandas writes one."""
    try:
        numbers = list(map(float, cells))
    except ValueError:
        numbers = [number for cell in cells for number in _numbers_in(cell.strip())]
        filled = [cell for cell in cells if cell.strip() not in _MISSING]
        if 2 * sum(bool(_numbers_in(cell.strip())) for cell in filled) <= len(filled):
            numbers = []  # It is text, such as hashes, of which a few happen to be digits.
    shape = (len(numbers),) if math.prod(shape) != len(numbers) else shape
    return _column(name, numbers, shape=shape, decimals=labels.decimals_in(" ".join(cells[:1000])))


def _numbers_in(cell: str) -> list[float]:
    if number := _IS_NUMBER.fullmatch(cell):
        return [float(number[1])]
    if cell.startswith(("[", "tf.Tensor(", "<tf.Tensor", "np.", "array(")):
        plain = labels.without_circumstances(re.sub(r"shape=\(.*?\)", "", cell))
        return list(map(float, _IN_ARRAY.findall(plain)))
    return [math.nan] if cell in _MISSING else []


def _of_json(text: str) -> Iterator[NumberSeries]:
    """The items of a list share a name, so a list of records gives columns as a table does."""
    load = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
    try:
        data = load(text)
    except ValueError:
        data = [load(line) for line in text.splitlines() if line.strip()]
    cells: dict[str, list[str]] = collections.defaultdict(list)
    shapes: dict[str, _Shape] = {}

    def visit(name: str, value: object) -> None:
        if isinstance(value, list):
            shapes.setdefault(name, _shape_of(value))
            for item in value:
                visit(name, item)
        # Each Keras describes the same model by other keys.
        elif isinstance(value, dict) and not {"class_name", "config"} <= value.keys():
            for key, item in value.items():
                part = "" if key.isdigit() else labels.usual_name(_STAMP.sub("*", key))
                visit(".".join(filter(None, (name, part))), item)
        elif value is None or isinstance(value, str):
            cells[name].append(value or "")

    visit("", data)
    for name, found in cells.items():
        yield from _of_cells(name, found, shapes.get(name, ()))


def _shape_of(value: object) -> _Shape:
    return (len(value), *_shape_of(value[0])) if isinstance(value, list) and value else ()
