"""From a cell's attempts to its samples, and from those to a scenario's measured symptom."""

import re
from collections.abc import Mapping, Sequence

from harness.engine.config import measuring
from harness.engine.config.measuring import Metric
from harness.engine.config.scenario import Symptom
from harness.engine.results import amounts
from harness.engine.results.measured import Comparison, Samples, Shift, Usage
from harness.engine.results.metrics import Margin
from harness.engine.results.records import Attempt
from harness.engine.results.statistics import SCALES, compare_samples
from harness.outcomes import Better, Cause, Outcome

_NUMBER = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d+|(?=\.\d))(\.\d*)?([eE][-+]?\d+)?")
_LARGEST = 1e100


def samples_of(attempts: Sequence[Attempt], metrics: Sequence[Metric] = ()) -> dict[str, Samples]:
    """All that is built in is kept, so that a stored run can be asked about any of it."""
    used = [_amounts(attempt.usage) for attempt in attempts if attempt.usage]
    built_in = {
        name: Samples(
            values=tuple(max(each[name], scale.resolution) for each in used), better=Better.LOWER
        )
        for name, scale in SCALES.items()
    }
    return built_in | {metric.name: _of_metric(metric, attempts) for metric in metrics}


def _amounts(usage: Usage) -> dict[str, float]:
    return {
        measuring.TIME: usage.seconds,
        measuring.CPU: usage.cpu_seconds,
        measuring.MEMORY: usage.peak_bytes - usage.import_bytes,
        measuring.IMPORT_TIME: usage.import_seconds,
        measuring.IMPORT_MEMORY: usage.import_bytes,
    }


def _of_metric(metric: Metric, attempts: Sequence[Attempt]) -> Samples:
    try:
        values = tuple(_value(metric, attempt) for attempt in attempts)
    except ValueError as error:
        return Samples(problem=str(error))
    return Samples(values=values, better=metric.better or attempts[-1].better.get(metric.name))


def _value(metric: Metric, attempt: Attempt) -> float:
    if not metric.pattern:
        if (value := attempt.metrics.get(metric.name)) is None:
            raise ValueError("the file in TF_HARNESS_METRICS lacks it, and --metric has no =REGEX")
    elif (text := attempt.numbers.get(metric.name)) is None:
        raise ValueError(f"no line of the output matches '{metric.pattern}'")
    elif _NUMBER.fullmatch(text.removesuffix(".")):
        value = float(text.removesuffix(".").replace(",", ""))
    else:
        raise ValueError(f"its pattern finds no number, or only a part of one, in '{text}'")
    if not abs(value) <= _LARGEST:
        raise ValueError(f"it is {value}")
    return value


def against_reference(
    own: Sequence[Attempt], reference: Sequence[Attempt], symptoms: Mapping[str, Symptom], name: str
) -> dict[str, Comparison]:
    """By symptom. Only a ratio above the symptom's matters, so all below it is the same."""
    before, after = samples_of(reference), samples_of(own)
    found = {}
    for symptom, (quantity, factor) in ((k, s.ratio) for k, s in symptoms.items() if s.ratio):
        old, new = before[quantity].values, after[quantity].values
        each = compare_samples(quantity, old, new, Better.LOWER, Margin(relative=factor - 1))
        if each.interval and each.tolerance and each.interval[1] <= each.tolerance:
            each = each.model_copy(update={"shift": Shift.SAME, "reason": None})
        found[symptom] = each.model_copy(update={"against": name, "is_with_case": True})
    return found


def with_symptom(standing: Attempt, found: Mapping[str, Comparison]) -> Attempt:
    """A case's verdict, given how it compares with its reference."""
    for symptom, each in found.items():
        if each.shift is Shift.WORSE:
            shown = {"cause": Cause.MEASURED, "symptom": symptom, "message": amounts.phrase(each)}
            return standing.model_copy(update={"outcome": Outcome.FAIL, "level": None, **shown})
    for each in (each for each in found.values() if each.shift is Shift.UNKNOWN):
        reason = f"{amounts.phrase(each)}: {each.reason}".replace(" or --tolerance", "")
        return Attempt(outcome=Outcome.ERROR, reason=reason, log=standing.log)
    return standing
