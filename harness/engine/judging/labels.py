"""Tell a result from a time, a path or the like, and give it one name on every release."""

import re
import time

NOT_FINITE = r"[-+]?(?:nan|NaN|inf|Infinity)\b"

ERASED = "\0"
"""Stands where a date, a path or the like was."""

_MONTHS = "January February March April May June July August September October November December"
_DAY = 24 * 3600
_LONGEST_LABEL = 6
_MONTH = "|".join(f"{name}|{name[:3]}" for name in _MONTHS.split())
_TIME_UNIT = r"""(?:[munµμ]?s|m?secs?|(?:milli|micro|nano)?[Ss]e[ckg][ou]nd[aeinos]{0,2}|mins?
    | minut[eino]{1,2}s?|h|hrs?|hours?|[毫微]?秒\w*|分钟\w*|초|сек\w*)"""
_SIZE_UNIT = r"(?:[kKMGT]i?B|[kmg]b|B|[Bb]ytes?)"
_CORES = r"(?i:cpus|cores|threads|workers)"

# Text that is about when and where a run took place. Each starts at the start of a word.
_CIRCUMSTANCES = re.compile(
    rf"""(?<![\w.])(?!\s|\d++\.\d++(?![\w./\\=-]))(?:  # For speed, a plain decimal ends the search.
      \w{{2,10}}://\S+
    | (?<![/\\)\]])(?:[A-Za-z]:|~|\.\.?)?[/\\][A-Za-z_.][^\s'",;)\]]*
    | [\w.=/\\-]{{1,200}}\.(?:py|h5|hdf5|keras|csv|json|np[yz]|txt|log|pb|png|ckpt)\b(?::\d+)?
    | \d{{4}}[-/]\d\d[-/]\d\d(?:[T_-]\d\d[-:]?\d\d[-:]?\d\d[.\d]*Z?)? | \d\d?/\d\d?/\d{{2,4}}\b
    | 20\d{{6}}[T_-]?\d{{4,6}}(?:[-_.]\d+)?\b
    | (?:\d\d?\ )?(?:{_MONTH})\ +\d{{1,4}}\b(?![.:]\d)(?:,?\ \d{{4}}\b)?
    | \d+:\d\d(?::\d\d(?:[.,]\d+)?(?:\ (?:[A-Z]{{3,4}}\ )?20\d\d\b)?)?(?![.\d])
    | v?\d+\.\d+\.\d[\w.+-]*(?::\d+)? | localhost:\d+ | sys\.version_info\([^()]{{0,99}}\)
    | 0x[0-9a-fA-F]+ | [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}
    | (?=\d*[a-f]+\d)(?!\d+e\d\d?\b)[0-9a-f]{{6,}}\b | tmp\w{{6,}}
    | \d+m\ ?[\d.]+s\b | \d+(?=\]?(?:\ -)?\ (?:DEBUG|INFO|WARNING)\b)
    | (?:(?i:tensorflow|python)|TF|Keras|NumPy)\ v?[123]\.\d\d?(?![\w.])
    | [A-Za-z][\w-]{{0,60}}(?:-\d+){{2}}(?![.\d]) | \d{{4}}\ 年\ \d+\ 月\ \d+
    | \d{{1,4}}(?=\ (?:[A-Za-z]+\ )?{_CORES}\b(?![:=]?\ ?\d++(?!\.\d)))
    | (?<=improved\ from\ )(?:-?inf|None)  # A checkpoint's first best value, by release.
    )""",
    re.VERBOSE,
)
# What NumPy and TensorFlow print around a value.
_WRAPPING = re.compile(
    r"""<tf\.Tensor:(?:\ id=\d+,)?
    | \b(?:(?:tf\.Tensor|(?:np|numpy)\.\w+|array|matrix|TensorShape|Dimension)(?=\()
      | dtype[=:]\ ?\w+(?:,\ numpy=)?)""",
    re.VERBOSE,
)
_KERAS_2_WEIGHT = re.compile(r"(?<![\w/])(?:\w+/)++(\w+):0(?![\w.])")
"""Keras 3 calls "dense/kernel:0" just "kernel"."""
# In "max 0.9 min 0.1", "first 3 second 2" and "n=9 s=7" a unit's name is a label.
UNIT = re.compile(
    rf"""(?!\ (?:min|[shB])(?::|\ [-\d\[])|\ second[:\ ])
      \ ?(?:{_TIME_UNIT}|{_SIZE_UNIT}|fps|[kMG]?Hz|[GT]FLOPS)(?:/\w+)?(?![\w=])
    | \ ?[A-Za-z]*(?:\ ?/\ ?|\ per\ ){_TIME_UNIT}\b(?![:=])""",
    re.VERBOSE,
)
"""After a number, it makes that a time, a rate or a size."""

_OF_A_RUN = re.compile(
    rf"""(?:^|\ )(?:
      (?:run|wall|up)?times?|timings?|elapsed|took|durations?|latency|eta|timestamp|throughput
    | (?:time|latency|elapsed|duration)\ (?:per|for|to|taken|spent|used|cost|p\d\d)(?:\ \w+)*
    | per\ {_TIME_UNIT}|secs?|seconds|ms|fps|qps|\w+\ [kmg]i?b|rss|memory(?:\ us\w+)?|version
    )(?:\ is|\ was|(?:\ in)?\ {_TIME_UNIT})?$""",
    re.VERBOSE,
)
_OF_A_MACHINE = re.compile(
    rf"\b(?:p?pid|tid|port|(?:process|thread)(?: id)?|n jobs|cpu count|{_CORES})(?: is| was)?$"
)
_MEASURE = r"\b(?:loss|error|ma[ps]?e|r?mse|accuracy)(?:\ is|\ of(?:\ \w+){0,3}|\ over\ time)?"
_OF_A_MODEL = re.compile(rf"(?x)\b(?:predicted|forecast)\b|{_MEASURE}(?:(?:\ in)?\ {_TIME_UNIT})?$")
# Chinese and Japanese put no space around a number.
_EDGE_OF_A_WORD = re.compile(r"(?<=[\u2e80-\ud7ff])(?=[!-~])|(?<=[!-~])(?=[\u2e80-\ud7ff])")
_DECIMAL_COMMA = re.compile(rf"(?<![\w.,])(\d+),(?=\d\d?\ {_TIME_UNIT}\b)", re.VERBOSE)
_WORD = re.compile(r"[^\W\d_][\w@/-]*(?:\.\w+)*")
_CLAUSE = re.compile(r"[,;|{]| - ")
_SYNONYMS = {
    "acc": "accuracy",
    "lr": "learning_rate",
    "mean_absolute_error": "mae",
    "mean_squared_error": "mse",
}


def without_circumstances(line: str) -> str:
    """Without dates, versions, addresses and paths, and what a library prints around a value."""
    line = line if line.isascii() else _EDGE_OF_A_WORD.sub(" ", line)
    line = _DECIMAL_COMMA.sub(r"\1.", line) if "," in line else line
    line = _KERAS_2_WEIGHT.sub(r"\1", line) if ":0" in line else line
    return _CIRCUMSTANCES.sub(ERASED, _WRAPPING.sub(" ", line))


def label_in(text: str) -> str:
    """The last words of the last clause that has any."""
    clauses = (_WORD.findall(clause) for clause in reversed(_CLAUSE.split(text[-500:])))
    words = next(filter(None, clauses), [])[-_LONGEST_LABEL:]
    return " ".join(usual_name(word.rstrip("-/")) for word in words)


def usual_name(name: str) -> str:
    """Keras has renamed some of what it reports."""
    plain = name.removeprefix("val_")
    return name.removesuffix(plain) + _SYNONYMS.get(plain, plain)


def is_incidental(label: str, *, has_unit: bool = False, is_whole: bool = False) -> bool:
    """Whether its number tells of the run, as a time does. "time series error" does not."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", label).replace("/", " per ")
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    is_of_a_run = has_unit or _OF_A_RUN.search(words) or (is_whole and _OF_A_MACHINE.search(words))
    return bool(is_of_a_run) and not _OF_A_MODEL.search(words)


def is_clock_or_address(value: float) -> bool:
    """The clock may be read in seconds or in fractions of one."""
    if not value > 1e9:
        return False
    is_address = value.is_integer() and 0x55 << 40 <= value < 0x80 << 40
    return is_address or any(abs(value / 1000**power - time.time()) < _DAY for power in range(4))


def decimals_in(text: str) -> int:
    """The most that any number in it is written with."""
    return min(max(map(len, re.findall(r"\.(\d++)(?![eE])", text)), default=0), 100)
