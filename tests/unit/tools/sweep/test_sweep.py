"""The whole command, on a made-up API."""

import ast
from pathlib import Path

import pytest

from harness.guest.sweep.program import RANDOM, RECORDS
from harness.tools.sweep.records import CallOutcome, CallState
from tests.unit.fakes import passes, raises
from tests.unit.tools.sweep.made_up import CRASHES, HANGS, RAISES, Function, gives, guest, varied

OLD, NEW = "2.30.0", "2.31.0"


def sweep_in(world, *words):
    return world.harness("sweep", *words)


@pytest.fixture
def sweep(world):
    def run(old, new, *flags):
        apis = {OLD: old, NEW: new}
        world.site.behaviour = guest(
            {k: {"tf.same": Function(gives([1]))} | v for k, v in apis.items()}
        )
        return sweep_in(world, OLD, NEW, *flags)

    return run


def changes(done):
    return [(each["api"], each["kind"]) for each in done.json["changes"]]


def test_sides_that_agree_run_once_and_are_then_reused(world, sweep):
    done = sweep({}, {})
    assert (done.code, done.json["compared"], changes(done)) == (0, 1, [])
    assert "No result changed between 2.30.0 and 2.31.0." in done.out
    count = len(world.site.started)
    assert sweep({}, {}).code == 0 and len(world.site.started) == count
    assert sweep({}, {}, "--fresh").code == 0 and len(world.site.started) == 2 * count


def test_a_change_has_a_script_and_the_command_that_searches_for_it(sweep):
    done = sweep({"tf.f": Function(gives([1]))}, {"tf.f": Function(gives([1.001]))})
    (change,) = done.json["changes"]
    assert (done.code, change["before"], change["after"]) == (1, "1", "1.001")
    assert Path(change["script_file"]).read_text() == change["script"]
    tree = ast.parse(change["script"], feature_version=(3, 6))
    assert [it.name for it in tree.body if isinstance(it, ast.FunctionDef)] == ["parts", "show"]
    assert change["script"].endswith("show(tf.f(x))\n") and "Any" not in change["script"]
    assert f"--from {OLD} --to {NEW} --tolerance 0.01%" in done.out


def test_a_difference_that_does_not_repeat_is_listed_as_unstable(sweep):
    done = sweep({"tf.f": Function(gives([1]))}, {"tf.f": Function([gives([2]), gives([3])])})
    assert (done.code, changes(done), done.json["compared"]) == (0, [], 1)
    assert done.json["not_compared"][0]["reason"] == "unstable on 2.31.0"
    assert "Steady only on 2.30.0, and so not compared: tf.f." in done.out


def test_an_unstable_call_does_not_hide_a_steady_change_of_the_same_callable(sweep):
    def function(value):
        random = [(varied(f"a={n}"), [gives([value]), gives([9])]) for n in range(12)]
        return Function(gives([1]), (*random, (varied("z=0", "edge"), gives([value]))))

    done = sweep({"tf.f": function(1)}, {"tf.f": function(2)})
    assert [each["varied"] for each in done.json["changes"]] == ["z=0"]


@pytest.mark.parametrize(
    ("later", "expected"), [(gives([1]), []), (gives([2]), ["value"]), (HANGS, ["hang"])]
)
def test_a_hang_counts_only_if_it_repeats(sweep, later, expected):
    done = sweep({"tf.f": Function(gives([1]))}, {"tf.f": Function([HANGS, later])})
    assert [kind for _, kind in changes(done)] == expected and not done.json["incomplete"]


def test_a_call_that_one_side_found_is_run_on_the_other_unless_its_option_is_new(sweep):
    old = Function(gives([1]), ((varied("gone=1"), gives([1])),))
    new = Function(gives([1]), ((varied("added=1"), gives([1])),))
    assert changes(sweep({"tf.f": old}, {"tf.f": new})) == [("tf.f", "raises")]


def test_a_callable_with_no_valid_call_on_one_side_is_a_change_and_a_random_one_is_not(sweep):
    old = {"tf.f": Function(gives([1])), "tf.g": Function(gives([1]))}
    new = {
        "tf.f": Function(facts={"reason": "no input"}),
        "tf.g": Function(facts={"reason": RANDOM}),
    }
    done = sweep(old, new)
    assert changes(done) == [("tf.f", "raises")]
    assert [each["reason"] for each in done.json["not_compared"]] == ["it is random on 2.31.0"]


def test_aliases_count_once_under_a_name_that_both_have(sweep):
    old = {"tf.long": Function(gives([1]), aliases=("tf.a", "tf.b"))}
    done = sweep(old, {"tf.new": Function(gives([2]), aliases=("tf.a", "tf.b"))})
    assert (changes(done), done.json["compared"]) == ([("tf.a", "value")], 2)
    assert done.json["names"] == {"came": ["tf.new"], "went": ["tf.long"]}


def test_a_name_that_went_fails_and_one_that_came_does_not(sweep):
    assert sweep({}, {"tf.f": Function(gives([1]))}).code == 0
    done = sweep({"tf.f": Function(gives([1]))}, {}, "--fresh")
    assert done.code == 1 and "2.31.0 lacks tf.f." in done.out


def test_a_default_that_moved_is_a_change_and_one_that_is_spelt_anew_is_not(sweep):
    def function(**defaults):
        return {"tf.f": Function(gives([1]), facts={"defaults": defaults})}

    done = sweep(function(rate="1", epsilon="1e-07"), function(rate="1.0", epsilon="1e-06"))
    assert [(it["before"], it["after"]) for it in done.json["changes"]] == [
        ("epsilon=1e-07", "epsilon=1e-06")
    ]


def test_silent_changes_come_first_and_those_with_one_cause_are_one_entry(sweep):
    names = ["tf.a_loud", "tf.b_loud", "tf.caller", "tf.crash", "tf.mended", "tf.other", "tf.root"]
    old = {name: Function(gives([1])) for name in names} | {"tf.mended": Function(CRASHES)}
    outcomes = [
        RAISES,
        RAISES,
        gives([3], through=("tf.root",)),
        CRASHES,
        gives([1]),
        gives([5]),
        gives([2]),
    ]
    done = sweep(old, dict(zip(names, map(Function, outcomes), strict=True)), "--html", "page.html")
    assert [(each["entry"], each["api"], each["wrong"]) for each in done.json["changes"]] == [
        (1, "tf.root", None),
        (1, "tf.caller", None),
        (2, "tf.other", None),
        (3, "tf.crash", "after"),
        (4, "tf.a_loud", None),
        (4, "tf.b_loud", None),
        (5, "tf.mended", "before"),
    ]
    assert (
        "Likewise tf.caller" in done.out and Path("page.html").read_text().count("<details>") == 7
    )


def test_a_crash_on_both_sides_is_told_and_is_no_change(sweep):
    done = sweep({"tf.f": Function(CRASHES)}, {"tf.f": Function(CRASHES)})
    assert (done.code, [each["api"] for each in done.json["crashes"]]) == (0, ["tf.f"])


@pytest.mark.parametrize("dies_at", [0, 4])
def test_a_part_that_dies_gives_no_green_and_is_all_that_runs_again(world, dies_at):
    apis = {OLD: {"tf.f": Function(gives([1]))}, NEW: {"tf.f": Function(gives([2]))}}
    sound = guest(apis)

    def dying(started):
        return (
            raises() if (started.tensorflow, started.earlier) == (NEW, dies_at) else sound(started)
        )

    world.site.behaviour = dying
    done = sweep_in(world, OLD, NEW)
    assert done.code in (1, 3) and "2.31.0 was not swept whole" in done.json["incomplete"][0]
    assert done.json["names"] == {"came": [], "went": []}
    count, done = len(world.site.started), sweep_in(world, OLD, NEW)
    assert (done.code, done.json["incomplete"]) == (1, [])
    assert 0 < len(world.site.started) - count <= 3


def test_a_fault_at_one_callable_or_a_broken_install_gives_no_answer(world, sweep):
    faulty = {"tf.f": Function(facts={"fault": "KeyError: 1", "parameters": None})}
    assert sweep({"tf.f": Function(gives([1]))}, faulty).code == 3
    world.site.health = lambda started: raises("ImportError: no")
    done = sweep({}, {}, "--fresh")
    assert done.code == 3 and "TensorFlow cannot be imported" in done.out


def test_a_secret_is_masked_in_errors_and_spoils_no_record(sweep, monkeypatch):
    monkeypatch.setenv("WORD", "result")
    leaks = CallOutcome(CallState.RAISES, "ValueError: the result")
    done = sweep({"tf.f": Function(gives([1]))}, {"tf.f": Function(leaks)}, "--env", "WORD")
    (change,) = done.json["changes"]
    assert change["after"].startswith("ValueError") and "result" not in change["after"]


def test_damaged_records_give_no_answer(world):
    world.site.behaviour = lambda started: passes(files={RECORDS: '{"names": ["tf.'})
    done = sweep_in(world, OLD, NEW)
    assert done.code == 3 and "damaged" in done.out


def test_a_project_in_the_working_folder_is_left_out(world, sweep):
    world.write("requirements.txt", "six")
    world.write("matrix.yaml", "project: {path: ., commands: {t: python train.py}}\nmatrix: []")
    assert sweep({}, {}).json["releases"] == [OLD, NEW]


def test_shards_take_each_callable_once(sweep):
    old, new = ({f"tf.f{n}": Function(gives([value])) for n in range(20)} for value in (1, 2))
    found = [changes(sweep(old, new, "--shard", f"{number}/3")) for number in (1, 2, 3)]
    assert all(found) and sorted(name for each in found for name, _ in each) == sorted(old)


def test_a_part_of_the_api_is_not_passed_off_as_the_whole(sweep):
    assert "2.31.0, in the names with same." in sweep({}, {}, "--only", "same").out


def test_only_takes_patterns_and_refuses_one_that_names_nothing(world, sweep):
    old, new = (
        {f"tf.nn.{it}": Function(gives([n])) for it in ("relu", "elu", "pool")} for n in (1, 2)
    )
    assert changes(sweep(old, new, "--only", "nn.r*u,pool")) == [
        ("tf.nn.pool", "value"),
        ("tf.nn.relu", "value"),
    ]
    done = sweep_in(world, OLD, NEW, "--only", "rellu")
    assert done.code == 2 and "relu" in done.err


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        ([OLD], 2, "compares two sides"),
        ([f"{OLD},{NEW}", NEW, "--python", "3.10,3.11"], 2, "compares two sides"),
        ([f"{OLD},{NEW}", "2.32.0"], 2, "compares two sides"),
        ([OLD, "--device", "cpu,gpu"], 3, "no GPU"),
    ],
)
def test_what_is_not_two_sides_is_refused_before_anything_runs(world, words, code, said):
    done = sweep_in(world, *words)
    assert (done.code, world.site.started) == (code, []) and said in done.err, done


def test_two_values_of_an_axis_are_the_sides(world):
    by_value = {"0": Function(gives([1])), "1": Function(gives([2]))}
    world.site.behaviour = lambda it: guest({OLD: {"tf.f": by_value[it.env["FAST"]]}})(it)
    done = sweep_in(world, OLD, "--variable", "FAST=0", "--variable", "FAST=1")
    assert (changes(done), done.json["releases"]) == ([("tf.f", "value")], None)
    assert done.json["before"] != done.json["after"] and "bisect" not in done.out
