"""No false green: what `diff` and `--baseline` make of two runs, through the real commands."""

import itertools
import json
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness import api
from harness.engine.results.baseline import Baseline, baseline_text
from harness.engine.results.store import open_store
from harness.errors import Fault
from harness.tools.diff.compare import diff
from tests.unit.fakes import passes, raises, suite

SUITE = "run --project . --tf 2.30.0"
TESTS = ["a.py::test_1", "a.py::A::test_2[x/y]", "d/b.py::test_1"]
_edits = itertools.count()


def run(world, tests, flags="", unseen=(), *, edited=True):
    if edited:
        world.write("edit.txt", str(next(_edits)))
    world.site.behaviour = lambda started: suite(unseen, **tests)
    return world.harness(f"{SUITE} {flags} -- pytest")


def kill(run_id):
    """As if the harness had died before it could finish the run."""
    with open_store() as store:
        store.update_run(store.find_run(run_id).model_copy(update={"finished": None}))


FATES = ["passed"] * 6 + ["failed", "skipped", "crashed", "unreached", "deselected", "removed"]
PLAIN = {"passed", "skipped", "failed"}
STATES = st.tuples(
    st.fixed_dictionaries(dict.fromkeys(TESTS, st.sampled_from(FATES))),
    st.sampled_from([None] * 6 + ["failed", "skipped"]),
    st.sampled_from([False] * 9 + [True]),
)


def play(world, state):
    """The run, and what truly became of each test and of the file that may not import."""
    fates, file, is_killed = state
    truth = {test: fate for test, fate in fates.items() if fate != "removed"}
    if file:
        truth |= {test: "hidden" for test in truth if test.startswith("a.py")} | {"a.py": file}
    noted = {test: fate for test, fate in truth.items() if fate not in ("hidden", "deselected")}
    world.write("edit.txt", str(next(_edits)))
    unseen = [test for test in truth if truth[test] == "deselected"]
    world.site.behaviour = lambda started: suite(unseen, **noted)
    report = api.run(api.Request("pytest", project=".", tf="2.30.0"))
    if is_killed:
        report = report.model_copy(update={"run": report.run.model_copy(update={"finished": None})})
    return report, truth


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STATES, min_size=3, max_size=3))
def test_exit_0_means_that_all_that_passed_still_does_and_no_failure_is_new(world, states):
    runs = [play(world, state) for state in states]
    for (old, before), (new, after) in itertools.permutations(runs, 2):
        failing = ("failed", "crashed")
        is_safe = all(after[test] == "passed" for test in after if before.get(test) == "passed")
        is_safe &= all(before.get(test) in failing for test in after if after[test] in failing)
        is_safe &= bool(old.run.finished and new.run.finished) and "unreached" not in after.values()
        is_plain = all(
            "a.py" not in each and "passed" in each.values() and set(each.values()) <= PLAIN
            for each in (before, after)
        )
        sides = [old]
        if old.is_answered():
            sides.append(Baseline.model_validate_json(baseline_text(old)).as_report("known"))
        for code in (diff(side, new).exit_code for side in sides):
            assert is_safe or code != 0, "a false green"
            assert code == 0 or not (is_safe and is_plain), "a false alarm"


OK = {"b.py::ok": "passed"}
BOTH = OK | {"a.py::t": "passed"}


@pytest.mark.parametrize(
    ("before", "after", "unseen", "code", "said"),
    [
        (OK, OK | {"a.py::t": "failed"}, (), 1, "absent -> fail"),
        (OK, BOTH, (), 0, "1 added"),
        (BOTH, OK, (), 0, "1 removed"),
        (BOTH, OK, ["a.py"], 3, "it still exists"),
        (BOTH, OK | {"a.py::t": "skipped"}, (), 3, "passed before and did not run now"),
        (BOTH, OK | {"a.py": "skipped"}, (), 3, "a.py was skipped"),
        (BOTH, OK | {"a.py": "failed"}, (), 1, "a.py could not be collected: KeyError: 1"),
        (OK | {"a.py": "failed"}, BOTH, (), 0, "it can be collected now"),
        (OK | {"a.py": "failed"}, OK | {"a.py": "failed"}, (), 0, "No regression."),
        (OK | {"a.py::t": "skipped"}, OK | {"a.py::t": "skipped"}, (), 0, "No regression."),
        ({"a.py": "failed"}, {"a.py": "failed"}, (), 3, "ran no test"),
        (*[{"a.py::t": "failed", "b.py::ok": "unreached"}] * 2, (), 3, "stopped early"),
        (*[{"a.py::t": "crashed", "b.py::ok": "unreached"}] * 2, (), 3, "stopped early"),
    ],
)
def test_each_way_for_a_test_to_come_or_go_has_its_exit(world, before, after, unseen, code, said):
    run(world, before)
    gated = run(world, after, "--baseline last", unseen)
    compared = world.harness("diff last~1 last")
    assert (gated.code, compared.code) == (code, code), gated
    assert said in gated.out and said in compared.out


def test_a_test_that_vanishes_from_the_same_files_was_not_removed_on_purpose(world):
    run(world, BOTH, "--html first.html")
    done = run(world, OK, "--baseline last", edited=False)
    assert done.code == 3 and "the project's files are the same" in done.out


def test_a_script_that_was_deleted_is_removed_and_one_that_was_not_run_is_a_gap(world):
    other = world.write("other.py", "")
    world.harness("run train.py other.py --tf 2.30.0")
    assert world.harness("run train.py --tf 2.30.0 --baseline last").code == 3
    other.unlink()
    assert world.harness("run train.py --tf 2.30.0 --baseline last~1").code == 0


def test_a_release_that_was_not_run_is_a_gap_unless_another_shard_has_it(world):
    world.harness("run train.py --tf 2.30.0,2.31.0 --write-baseline known.json")
    assert world.harness("run train.py --tf 2.30.0 --baseline known.json").code == 3
    shard = world.harness("run train.py --tf 2.30.0,2.31.0 --shard 1/2 --baseline known.json")
    assert shard.code == 0
    world.write("shard.json", shard.json)
    assert world.harness("import shard.json --baseline known.json").code == 3


def test_tests_lost_on_one_release_have_rows_with_the_error(world):
    broken = OK | {"a.py": "failed"}
    world.site.behaviour = lambda run: suite(**(BOTH if run.tensorflow == "2.30.0" else broken))
    done = world.harness("run --project . --tf 2.30.0,2.31.0 -- pytest")
    (lost,) = [each for each in done.json["results"] if each["lost"]]
    assert (lost["case"], lost["tensorflow"], lost["outcome"]) == ("a.py::t", "2.31.0", "skip")
    assert lost["reason"] == "a.py could not be collected: KeyError: 1"
    assert "pass    lost" in done.out


@pytest.mark.parametrize("said", ["is unfinished", "stopped early", "did not run now"])
def test_every_format_says_what_is_missing(world, said):
    run(world, BOTH)
    fate = {"stopped early": "unreached", "did not run now": "skipped"}.get(said, "passed")
    done = run(world, OK | {"a.py::t": fate})
    if said == "is unfinished":
        kill("last")
    gate = "--baseline last~1" if said == "did not run now" else ""
    done = world.harness(f"report {gate} --junit r.xml --html r.html --markdown r.md")
    world.write("r.json", done.json)
    imported = world.harness(f"import r.json {gate}")
    assert imported.code == 3 and said in imported.out
    assert all(said in (world.folder / f"r.{kind}").read_text() for kind in ("xml", "html", "md"))
    assert int(ElementTree.parse("r.xml").getroot().get("errors")) > 0
    assert done.json["incomplete"] or any(each["gap"] for each in done.json["baseline"]["changes"])


def test_a_baseline_fails_only_what_is_new_and_says_how_to_refresh_it(world):
    known = {"a.py::old": "failed", "a.py::mended": "failed", **OK}
    assert run(world, known, "--write-baseline known.json").code == 1
    first = (world.folder / "known.json").read_text()
    assert '    "b.py::ok": "pass"\n' in first

    refresh = "--baseline known.json --write-baseline known.json --junit r.xml"
    same = run(world, known, refresh, edited=False)
    assert same.code == 0 and "To accept" not in same.out
    assert (world.folder / "known.json").read_text() == first
    assert ElementTree.parse("r.xml").getroot().get("failures") == "0"

    now = known | {"a.py::mended": "passed", "a.py::new": "failed"}
    changed = run(world, now, "--baseline known.json --junit r.xml")
    assert changed.code == 1 and "/a.py::mended: fail (KeyError) -> pass" in changed.out
    failing = ElementTree.parse("r.xml").findall(".//testcase[failure]")
    assert [each.get("name") for each in failing] == ["a.py::new"]

    world.harness(changed.out.rpartition("tf-harness ")[2], json_too=False)
    assert run(world, now, "--baseline known.json").code == 0


def test_a_baseline_holds_in_a_checkout_of_another_name(world):
    for name, flag in (("mine", "--write-baseline"), ("theirs", "--baseline")):
        world.write(f"{name}/a.py", "")
        world.site.behaviour = lambda started: suite(**OK, **{"a.py::t": "failed"})
        done = world.harness(f"run --project {name} --tf 2.30.0 {flag} known.json -- pytest")
    assert done.code == 0, done


def test_a_baseline_keeps_each_columns_own_outcome_metrics_and_warnings(world):
    def behaviour(started, loss=1.0):
        seen = passes("a.py:1: UserWarning: old", metrics=json.dumps({"loss": loss}))
        return raises() if started.tensorflow == "2.31.0" else seen

    command = "run train.py --tf 2.30.0,2.31.0"
    world.site.behaviour = behaviour
    world.harness(f"{command} --write-baseline known.json")
    same = world.harness(f"{command} --baseline known.json")
    assert (same.code, same.json["baseline"]["unchanged"]) == (0, 2)
    assert same.json["baseline"]["warnings"] == []
    world.site.behaviour = lambda started: behaviour(started, 1.04)
    assert world.harness(f"{command} --baseline known.json").code == 1
    assert world.harness(f"{command} --baseline known.json --tolerance 5%").code == 0


def test_a_run_with_a_gap_is_no_baseline(world):
    world.site.obstacles["install", "2.31.0"] = Fault("the index is down")
    done = world.harness("run train.py --tf 2.30.0,2.31.0 --write-baseline known.json")
    assert done.code == 3 and "No baseline was written" in done.err and "1 pass" in done.out
    assert not (world.folder / "known.json").exists()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"pass"', '"pas"', "outcome"),
        ('"pass"', '"pass", "on": ["2.9"]', "names the column '2.9'"),
        ('"cases"', '"case"', "case: Extra inputs"),
        (' "columns"', '<<<<<<< HEAD\n "columns"', "known.json:4: not valid JSON"),
        ('"pass"', '"pass", "metric": {}', "'script': metric: Extra inputs"),
        ('"format": 2', '"format": 3', "has format 3"),
    ],
)
def test_a_wrong_baseline_is_refused_before_anything_runs(world, old, new, said):
    world.harness("run train.py --tf 2.30.0 --write-baseline known.json")
    world.write("known.json", (world.folder / "known.json").read_text().replace(old, new))
    done = world.harness("run train.py --tf 2.30.0 --baseline known.json")
    assert (done.code, len(world.site.started)) == (2, 1) and said in done.err, done
