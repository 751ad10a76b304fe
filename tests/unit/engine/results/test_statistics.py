"""The rule that calls a change, on simulated machines. `-s` prints the rates."""

import collections
import math
import random

import pytest

from harness.engine.config.measuring import Budget
from harness.engine.results import statistics
from harness.engine.results.measured import Shift
from harness.engine.results.metrics import Margin
from harness.engine.results.statistics import compare_samples
from harness.outcomes import Better


def machine(rng, noise):
    """Each run's slowness: skewed noise of that deviation, a drift, and one outlier in twenty."""
    speed, slope = 0.0, rng.gauss(0, 0.003)
    while True:
        speed += slope + rng.gauss(0, 0.01)
        skewed = (rng.gammavariate(2, 1) - 2) / math.sqrt(2)
        outlier = rng.uniform(1.5, 4) if rng.random() < 0.05 else 1
        yield math.exp(speed + noise * skewed) * outlier


def decide(rng, factor, noise, name):
    """As a sitting does: in turns, with a look now and then."""
    runs, sides = machine(rng, noise), ([], [])
    for rounds in range(1, Budget().runs + 1):
        for side in (0, 1)[:: 1 if rounds % 2 else -1]:
            sides[side].append(next(runs) * factor**side)
        if statistics.is_look(rounds) or rounds == Budget().runs:
            shift = compare_samples(name, *sides, Better.LOWER).shift
            if shift is not Shift.UNKNOWN:
                break
    return shift, rounds


def simulate(factor, noise, name="time", times=1000):
    rng = random.Random(f"{factor} {noise}")
    shifts, rounds = zip(*(decide(rng, factor, noise, name) for _ in range(times)), strict=True)
    rates = {shift: count / times for shift, count in collections.Counter(shifts).items()}
    print(name, factor, noise, {str(k): v for k, v in rates.items()}, sum(rounds) / times, "runs")
    return collections.defaultdict(float, rates), sum(rounds) / times


@pytest.mark.parametrize(("noise", "name"), [(0.1, "time"), (0.3, "time"), (0.03, "ms")])
def test_false_alarms_are_under_one_in_a_hundred(noise, name):
    rates, _ = simulate(1, noise, name)
    assert rates[Shift.WORSE] + rates[Shift.BETTER] < 0.01


def test_a_change_of_three_tenths_is_found_under_a_tenth_of_noise():
    rates, _ = simulate(1.3, 0.1)
    assert rates[Shift.WORSE] >= 0.95
    assert rates[Shift.SAME] < 0.01


def test_a_twentyfold_change_costs_few_runs():
    rates, rounds = simulate(20, 0.1)
    assert (rates[Shift.WORSE], rounds < 4) == (1, True)


def test_the_interval_is_students_for_three_runs_a_side():
    low, high = statistics.difference([1, 2, 3], [11, 12, 13]).interval()
    assert (low, high) == pytest.approx((10 - 5.857, 10 + 5.857), abs=0.001)


def test_the_usual_budget_has_ten_looks_before_its_last():
    assert list(filter(statistics.is_look, range(31))) == [3, 4, 5, 6, 8, 10, 13, 16, 20, 25]


@pytest.mark.parametrize(
    ("name", "before", "after", "better", "given", "shift"),
    [
        ("time", 1, 1.1, "lower", None, "same"),
        ("time", 1, 1.1, "lower", Margin(0.05), "worse"),
        ("time", 1, 3, "lower", Margin(absolute=5), "same"),
        ("time", 0.002, 0.02, "lower", None, "same"),
        ("time", 2, 1, "lower", None, "better"),
        ("memory", 1e6, 8e6, "lower", None, "same"),
        ("accuracy", 0.95, 0.92, "higher", None, "worse"),
        ("accuracy", 0.92, 0.95, "higher", None, "better"),
        ("loss", 0.95, 0.92, None, None, "worse"),
        ("loss", 0.950, 0.951, None, None, "same"),
        ("reward", -10, -5, "higher", None, "better"),
        ("errors", 0, 0, "lower", None, "same"),
        ("errors", 0, 1, "lower", None, "worse"),
        ("wide", 1e-90, 1e90, "lower", None, "worse"),
    ],
)
def test_a_steady_change_is_judged_by_its_size_and_way(name, before, after, better, given, shift):
    found = compare_samples(name, [before] * 3, [after] * 3, better and Better(better), given)
    assert found.shift == shift


def test_runs_of_different_hours_must_differ_by_more_than_a_machine_drifts():
    def shift(name, factor):
        before = [1, 1.001, 1.002, 1.001]
        after = [factor * each for each in before]
        return compare_samples(name, before, after, Better.LOWER, took_turns=False).shift

    assert [shift("time", 1.3), shift("time", 2)] == ["same", "worse"]
    assert [shift("ms", 1.15), shift("ms", 2)] == ["unknown", "worse"]
