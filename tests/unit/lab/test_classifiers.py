"""The searches under a classifier that is not of outcomes: one of a number with noise on it."""

import json
import statistics

import pytest

from harness import api
from harness.lab.classifiers import ByOutcome, Untold
from harness.lab.probes import MOST_RUNS
from tests.unit.fakes import passes


class ByLoss(ByOutcome):
    def classify(self, runs, ends):
        own, first, last = (self._loss(each) for each in (runs, *ends))
        share = (own - first) / (last - first)
        return Untold.YET if 0.4 < share < 0.6 else round(share)

    def describe(self, runs):
        return f"loss {self._loss(runs):g}"

    def _loss(self, runs):
        return statistics.mean(run.metrics["loss"] for run in runs)


@pytest.fixture
def loss(world, monkeypatch):
    monkeypatch.setattr(api, "ByOutcome", ByLoss)

    def use(function):
        world.site.behaviour = lambda on: passes(metrics=json.dumps({"loss": function(on)}))

    return use


def runs_of(release, found):
    return sum(probe.tensorflow == release for probe in found.probes)


def test_a_probe_that_cannot_be_told_yet_is_run_again(loss):
    loss(
        lambda on: (
            5 if (on.tensorflow, on.earlier) == ("2.34.0", 0) else 1 + 8 * (on.tensorflow > "2.32")
        )
    )
    found = api.bisect(api.Request("train.py"), "2.30.0", "2.39.0")
    (edge,) = found.boundaries
    assert (edge.after, edge.before_summary, edge.after_summary) == ("2.32.0", "loss 1", "loss 9")
    assert (runs_of("2.34.0", found), found.stepped_over) == (2, {})


def test_one_that_can_never_be_told_is_stepped_over(loss):
    loss(lambda on: 5 if on.tensorflow == "2.34.0" else 1 + 8 * (on.tensorflow > "2.34"))
    found = api.bisect(api.Request("train.py"), "2.30.0", "2.39.0")
    assert (found.boundaries[0].unknown, found.stepped_over) == (("2.34.0",), {"2.34.0": "loss 5"})
    assert runs_of("2.34.0", found) == MOST_RUNS


def test_blame_takes_the_same_classifier(world, loss):
    world.dependencies = {
        "2.30.0": {"keras": "3.1", "six": "1"},
        "2.31.0": {"keras": "3.2", "six": "2"},
    }
    loss(lambda on: 1 + 8 * (on.packages["keras"] == "3.2"))
    found = api.blame(api.Request("train.py"), "2.30.0", "2.31.0")
    assert ([each.name for each in found.packages], found.reverse) == (["keras"], True)
