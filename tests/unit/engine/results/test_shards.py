"""Shards pass for a run only if together they are its plan."""

from xml.etree import ElementTree

import pytest

from harness.engine.results.merging import merge
from tests.samples import report, result
from tests.unit.fakes import passes, raises, suite

BOTH = "--tf 2.30.0,2.31.0"
FILES = "--junit r.xml --html r.html --markdown r.md --write-baseline b.json"
NEVER = "Never ran: 1 cell (train/script on 2.31.0-linux-x86_64)."


def shard(world, name, line):
    done = world.harness(f"run {line}")
    world.write(f"{name}.json", done.json)
    return done


def gaps_of(world, files):
    """Those that `import` gives, after checking that nothing it writes is green."""
    done = world.harness(f"import {files} {FILES}")
    gaps = done.json["incomplete"]
    assert done.code == 3 and gaps, done
    assert not (world.folder / "b.json").exists()
    assert ElementTree.parse("r.xml").getroot().get("errors") != "0"
    written = [(world.folder / f"r.{kind}").read_text() for kind in ("xml", "html", "md")]
    for text in (" ".join(done.out.split()), *written):
        assert all(gap in text.replace("\\", "") for gap in gaps), text
    assert world.harness(f"import {files}").code == 3
    assert world.harness(f"report {done.json['run']['id']}").json["incomplete"] == gaps
    return gaps


def test_shards_of_one_plan_are_a_whole_run(world):
    assert shard(world, 1, f"train.py {BOTH} --shard 1/2").code == 0
    world.write("shard-1.log", "What a job leaves in its folder is not the code.")
    assert shard(world, 2, f"train.py {BOTH} --shard 2/2").code == 0
    done = world.harness(f"import 2.json 1.json {FILES}")
    assert (done.code, done.json["incomplete"], len(done.json["results"])) == (0, [], 2)
    assert world.harness(f"run train.py {BOTH} --baseline b.json").code == 0


def test_so_are_the_shards_of_a_suite_whose_columns_have_other_tests(world):
    world.site.behaviour = lambda run: suite(**{f"a.py::t[{run.tensorflow}]": "passed"})
    for number in (1, 2):
        shard(world, number, f"--project . {BOTH} --shard {number}/2 -- pytest")
    assert world.harness("import 1.json 2.json").code == 0


def test_releases_in_another_order_cannot_hide_the_one_that_fails(world):
    world.site.behaviour = lambda run: raises() if run.tensorflow == "2.31.0" else passes()
    shard(world, 1, f"train.py {BOTH} --shard 1/2")
    shard(world, 2, "train.py --tf 2.31.0,2.30.0 --shard 2/2")
    twice, never = gaps_of(world, "1.json 2.json")
    assert twice.startswith("More than one shard ran 1 cell (train/script on 2.30.0-")
    assert never == NEVER


def test_one_shard_alone_is_no_run(world):
    shard(world, 1, f"train.py {BOTH} --shard 1/2")
    assert gaps_of(world, "1.json") == ["Missing shards: 2/2.", NEVER]


def test_a_shard_given_twice_is_named(world):
    for name, number in (("1", 1), ("2", 2), ("again", 1)):
        shard(world, name, f"train.py {BOTH} --shard {number}/2")
    twice = "Shards that are given more than once: 1/2."
    assert gaps_of(world, "1.json again.json 2.json") == [twice]
    assert gaps_of(world, "1.json 1.json") == ["Missing shards: 2/2.", twice, NEVER]


@pytest.mark.parametrize(
    ("second", "gap"),
    [
        ("train.py --tf 2.30.0,2.32.0 --shard 2/2", NEVER),
        (f"other.py {BOTH} --shard 2/2", "The shards are of different plans."),
        (f"train.py other.py {BOTH} --shard 2/2", "Never ran: 1 cell (other/script on 2.30.0"),
        (f"train.py {BOTH},2.32.0 --shard 2/3", "split in different ways: 1/2, 2/3."),
    ],
)
def test_shards_of_different_plans_are_no_run(world, second, gap):
    world.write("other.py", "")
    shard(world, 1, f"train.py {BOTH} --shard 1/2")
    shard(world, 2, second)
    assert gap in " ".join(gaps_of(world, "1.json 2.json"))


@pytest.mark.parametrize(
    ("model", "rest"), [("x = 1", "-- pytest"), ("", "-- pytest a.py"), ("", "--test t -- pytest")]
)
def test_nor_are_shards_of_other_code_or_another_command(world, model, rest):
    world.site.behaviour = lambda run: suite(**{"a.py::t": "passed"})
    world.write("lib/model.py", "")
    shard(world, 1, f"--project . {BOTH} --shard 1/2 -- pytest")
    world.write("lib/model.py", model)
    shard(world, 2, f"--project . {BOTH} --shard 2/2 {rest}")
    (gap,) = gaps_of(world, "1.json 2.json")
    assert gap.startswith("The shards ran different code or commands for ")


@pytest.mark.parametrize("line", [f"run train.py {BOTH} --shard 1/2", "report 1.json", "report"])
def test_no_command_writes_a_baseline_of_one_shard(world, line):
    shard(world, 1, f"train.py {BOTH} --shard 1/2")
    done = world.harness(f"{line} --write-baseline b.json")
    assert done.code == 3 and "Missing shards: 2/2." in done.err
    assert not (world.folder / "b.json").exists()


def test_the_only_shard_is_the_whole_run(world):
    assert shard(world, 1, f"train.py {BOTH} --shard 1/1 --write-baseline b.json").code == 0
    assert world.harness("import 1.json").code == 0


def test_files_without_a_plan_are_checked_as_far_as_they_can_be():
    first = report(result("skip"), result(tensorflow="2.1.0"), shard="1/2")
    apart = report(result(tensorflow="2.3.0"), id="20260202-000000-bbbb", shard="2/2")
    assert merge([first, apart]).incomplete == []
    assert merge([apart, first]).run.id == merge([first, apart]).run.id

    overlapping = report(result("fail"), id="20260202-000000-bbbb", shard="2/2")
    merged = merge([overlapping, first])
    assert sorted(each.outcome for each in merged.results) == ["fail", "pass"]
    assert merged.incomplete[0].startswith("More than one shard ran 1 cell")
