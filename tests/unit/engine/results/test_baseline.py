"""A baseline file gives the verdicts that its run gives, and holds nothing that comes and goes."""

import json
from pathlib import Path

import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from harness.engine.results.baseline import Baseline, baseline_text
from harness.tools.diff.compare import diff
from tests.samples import report, result
from tests.unit.fakes import failure, passes, raises, suite

MESSAGES = [
    "ValueError: shapes (3, 4) and (5,) differ",
    "ValueError: shapes (30, 4, 2) and (7,) differ",
    "ValueError: cannot open /home/zoe/data/a.csv",
    "ValueError: layer dense_12 at 0x7f3a is not built. Received: 4",
    "ValueError: " + "a long story 1 " * 30,
    "42",
]
PLACES = st.fixed_dictionaries(
    {
        "location": st.sampled_from([None, "a.py:3", "a.py:9", "b.py:3"]),
        "statement": st.sampled_from([None, "fit(x)", "load(x)"]),
    }
)
FAILURES = st.fixed_dictionaries(
    {
        "outcome": st.just("fail"),
        "cause": st.sampled_from(["exception"] * 4 + ["signal", "timeout"]),
        "exception": st.sampled_from(["ValueError"] * 4 + ["KeyError"]),
        "signal": st.sampled_from([None] * 4 + ["SIGABRT", "SIGSEGV"]),
        "message": st.sampled_from(MESSAGES),
    },
    optional={
        "symptom": st.sampled_from([None, None, "it"]),
        "phase": st.just("environment"),
        "counts": st.just({"fail": 2, "pass": 3}),
    },
)
SERIES = st.fixed_dictionaries(
    {
        "source": st.sampled_from(["printed", "file"]),
        "name": st.just("sum"),
        "values": st.sampled_from(["1.5", "2.5", "1.5 nan"]),
        "runs": st.sampled_from([1, 3]),
    }
)
RECORDS = st.fixed_dictionaries({"runs": st.just(3), "series": st.lists(SERIES, max_size=2)})
VALUES = st.fixed_dictionaries(
    {},
    optional={
        "metrics": st.fixed_dictionaries({"loss": st.sampled_from([1.0, 2.0, float("nan")])}),
        "recorded": st.just({}) | RECORDS,
        "better": st.just({"loss": "lower"}),
        "outputs": st.sampled_from([("sum 1.5\n",), ("sum 2.5\n",), ("sum 1.5\n", "sum 9\n")]),
    },
)
WARNINGS = st.fixed_dictionaries(
    {
        "outcome": st.just("warn"),
        "level": st.sampled_from(["warning", "error"]),
        "troubled": st.booleans(),
        "message": st.sampled_from(["a worker died of SIGABRT", "UserWarning: 3 are old"]),
        "warnings": st.sampled_from([(), ("UserWarning: 3 are old",)]),
    }
)
SKIPS = st.fixed_dictionaries({"outcome": st.just("skip"), "lost": st.booleans()})


def both(one, other):
    return st.builds(lambda first, second: first | second, one, other)


ROWS = st.one_of(
    both(st.just({"outcome": "pass"}), VALUES),
    both(WARNINGS, VALUES),
    both(FAILURES, PLACES),
    both(FAILURES, PLACES),
    SKIPS,
)
TESTS = ["a.py::t[1]", "a.py::t[2]", "b.py::t"]
SCRIPTS = ["one", "two"]


@st.composite
def runs(draw):
    """Of a suite and of scripts, on one release or two."""
    releases = draw(st.sampled_from([["2.30.0"], ["2.31.0"], ["2.30.0", "2.31.0"]]))
    unseen = draw(st.lists(st.sampled_from(TESTS), max_size=1))
    known = {"whole": True, "unseen": unseen, "files": draw(st.sampled_from("ab"))}
    rows = []
    for release in releases:
        rows.append(result(tensorflow=release, case="pytest (session)", suite=known))
        places = [{"case": test, "test": test} for test in TESTS]
        places += [
            {"scenario": name, "case": "script", "source": str(Path(f"{name}.py").resolve())}
            for name in SCRIPTS
        ]
        for place in places:
            if draw(st.integers(0, 5)):
                row = draw(ROWS)
                rows.append(result(tensorflow=release, flaky="counts" in row, **place, **row))
    existing = [f"{name}/script" for name in SCRIPTS if draw(st.booleans())]
    return report(*rows, declared={str(Path().resolve()): existing})


@st.composite
def pairs(draw):
    """Unrelated runs seldom differ in just one fact, so some pairs are made to."""
    before = draw(runs())
    if draw(st.booleans()):
        return before, draw(runs())
    rows = []
    for row in before.results:
        facts = PLACES if row.outcome == "fail" else VALUES
        if row.flaky:
            facts = st.just({"outcome": "pass", "metrics": {"loss": 9}, "flaky": False})
        rows.append(result(**dict(row) | draw(facts)))
    return before, report(*rows, declared=before.run.declared)


def from_file(run):
    return Baseline.model_validate_json(baseline_text(run)).as_report("known.json")


def verdicts(before, after):
    found = diff(before, after)
    changes = {
        (each.scenario, each.case, (each.before or each.after).tensorflow, each.before is None): (
            each.kind,
            each.regression,
            each.gap,
            each.absence,
        )
        for each in found.changes
    }
    return found.exit_code, changes, found.compared, len(found.warnings)


@seed(1)
@settings(max_examples=150, deadline=None, phases=[Phase.generate])
@given(pairs())
def test_a_file_gives_the_verdicts_of_its_run_on_either_side(pair):
    before, after = pair
    stored = verdicts(before, after)
    assert verdicts(from_file(before), after) == stored
    assert verdicts(before, from_file(after)) == stored
    assert verdicts(from_file(before), before) == verdicts(before, before)


@seed(1)
@settings(max_examples=30, deadline=None)
@given(runs())
def test_the_order_of_the_results_leaves_no_trace(run):
    backwards = run.model_copy(update={"results": run.results[::-1]})
    assert baseline_text(backwards) == baseline_text(run)


def test_a_refresh_in_another_checkout_gives_the_same_file(world, monkeypatch):
    texts = []
    for number, user in enumerate(("zoe", "runner"), 7):
        log = f"/home/{user}/a.py:{number}: UserWarning: /home/{user}/x/a.h5 took {number} s\n"
        log += f"loss: 0.25 in {number}.5 s, saved to /home/{user}/run{number}/a.h5\n"
        error = f"OSError: no /home/{user}/tmp{number}x/a.h5 after {number}.5 s"
        world.site.behaviour = lambda run, log=log, error=error: (
            raises(error, log) if run.script == "load.py" else passes(log)
        )
        world.write(f"{user}/load.py", "")
        monkeypatch.chdir(world.write(f"{user}/train.py", "").parent)
        world.harness("run load.py train.py --tf 2.30.0 --write-baseline b.json")
        texts.append(Path("b.json").read_text())
        assert user not in texts[-1] and str(world.folder) not in texts[-1]
    assert texts[0] == texts[1] and "0.25" in texts[0]


def test_a_script_outside_the_working_directory_leaves_no_path(world, monkeypatch):
    monkeypatch.chdir(world.write("elsewhere/a.txt", "").parent)
    world.harness("run ../train.py --tf 2.30.0 --write-baseline b.json")
    written = json.loads(Path("b.json").read_text())
    assert written["scenarios"]["train"].keys() == {"is_users_code", "cases"}
    assert "declared" not in written


def test_a_script_that_was_deleted_is_removed_and_one_that_was_not_run_is_a_gap(world):
    other = world.write("other.py", "")
    world.harness("run train.py other.py --tf 2.30.0 --write-baseline b.json")
    assert world.harness("run train.py --tf 2.30.0 --baseline b.json").code == 3
    other.unlink()
    assert world.harness("run train.py --tf 2.30.0 --baseline b.json").code == 0


@pytest.mark.parametrize(
    ("flag", "now", "code"),
    [("", "sum 1.5 in", 0), ("", "sum 3.5 in", 1), ("--compare-output", "sum 1.5 out", 1)],
)
def test_what_was_printed_is_compared_without_the_flag(world, flag, now, code):
    world.site.behaviour = lambda run: passes("sum 1.5 in\n")
    world.harness(f"run train.py --tf 2.30.0 {flag} --write-baseline b.json")
    world.site.behaviour = lambda run: passes(f"{now}\n")
    assert world.harness("run train.py --tf 2.31.0 --baseline b.json").code == code
    assert world.harness("diff b.json last").code == code


def gated(world, before, after, release="2.30.0"):
    world.site.behaviour = lambda run: suite(**before)
    world.harness("run --project . --tf 2.30.0 --write-baseline b.json -- pytest")
    world.site.behaviour = lambda run: suite(**after)
    return world.harness(f"run --project . --tf {release} --baseline b.json -- pytest")


@pytest.mark.parametrize(
    ("message", "code"),
    [("ValueError: no format 7 in /srv/b.h5", 0), ("ValueError: the weights are corrupt", 1)],
)
def test_a_known_failure_with_a_new_cause_is_a_new_failure(world, message, code):
    known = {"a.py::t": failure("ValueError: no format 12 in /home/zoe/a.h5", "a.py:3")}
    assert gated(world, known, {"a.py::t": failure(message, "a.py:3")}).code == code


@pytest.mark.parametrize("release", ["2.30.0", "2.31.0"])
def test_tests_that_vanish_from_the_same_files_are_a_gap(world, release):
    kept = {"a.py::t[add]": "passed"}
    done = gated(world, kept | {"a.py::t[conv]": "passed"}, kept, release)
    assert done.code == 3 and "the project's files are the same" in done.out


@pytest.mark.parametrize(("error", "code"), [("ValueError: any cause", 0), ("KeyError: 1", 1)])
def test_a_failure_in_a_file_of_format_1_is_known_by_its_class(world, error, code):
    column = {"tensorflow": "2.30.0", "platform": "linux-x86_64", "device": "cpu"}
    known = {"outcome": "fail", "cause": "exception", "exception": "ValueError"}
    scenarios = {"train": {"is_users_code": True, "cases": {"script": known}}}
    start = {"format": 1, "kind": "tf-harness baseline"}
    world.write("b.json", start | {"columns": {"a": column}, "scenarios": scenarios})
    world.site.behaviour = lambda run: raises(error)
    assert world.harness("run train.py --tf 2.30.0 --baseline b.json").code == code
