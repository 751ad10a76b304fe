"""What a run ran without, and what it replaced, reach every report and every exit code."""

from xml.etree import ElementTree

import pytest

from harness.engine.environments.lock import MovedPin
from harness.engine.planning import request
from tests.unit.fakes import failure, passes, raises, suite

GAP = "Not installed: mylib, which could not be built."
NO_MYLIB = "ModuleNotFoundError: No module named 'mylib'"
FILES = "--junit r.xml --html r.html --markdown r.md"


@pytest.fixture
def lacking(world, monkeypatch):
    """A project of which one dependency cannot be installed."""
    read = request.requirements_of

    def with_a_gap(*arguments, **more):
        found = read(*arguments, **more)
        found.missing.append("mylib, which could not be built")
        return found

    monkeypatch.setattr(request, "requirements_of", with_a_gap)
    world.write("requirements.txt", "tensorflow==2.30.0\n")
    return world


def reports(world):
    return [(world.folder / f"r.{kind}").read_text() for kind in ("xml", "html", "md")]


@pytest.mark.parametrize("gate", ["", "--baseline last"])
def test_every_report_says_that_tf_replaced_the_pin(world, gate):
    note = "The requirement tensorflow==2.31.0 is replaced by 2.30.0."
    world.write("requirements.txt", "tensorflow==2.31.0\n")
    pinned = world.harness("run --project . -- python train.py")
    assert pinned.json["run"]["notes"] == []
    done = world.harness(f"run --project . --tf 2.30.0 {gate} {FILES} -- python train.py")
    assert (done.code, done.json["run"]["notes"]) == (0, [note])
    assert all(note in text for text in (done.out, *reports(world)))
    assert ElementTree.parse("r.xml").getroot().get("errors") == "0"

    for kind in ("xml", "html", "md"):
        (world.folder / f"r.{kind}").unlink()
    world.harness(f"report {FILES}")
    assert all(note in text for text in reports(world))
    compared = world.harness("diff last~1 last --markdown d.md")
    assert compared.json["notes"] == [note]
    assert note in compared.out and note in (world.folder / "d.md").read_text()


def test_a_pass_without_a_dependency_is_no_full_answer_and_no_baseline(lacking):
    done = lacking.harness(f"run --project . {FILES} --write-baseline b.json -- python train.py")
    assert (done.code, done.only["outcome"], done.json["incomplete"]) == (3, "pass", [GAP])
    assert all(GAP in text for text in (done.out, *reports(lacking)))
    assert not (lacking.folder / "b.json").exists()
    assert lacking.harness("run --project . -- python train.py").code == 3


def test_a_gap_on_either_side_of_a_comparison_counts(lacking, monkeypatch):
    lacking.harness("run --project . -- python train.py")
    whole = lacking.harness("run --project . -- python train.py").json
    lacking.write("whole.json", whole | {"run": whole["run"] | {"gaps": []}})
    for line in (
        "diff whole.json last",
        "diff last whole.json",
        "run --project . --baseline whole.json -- python train.py",
    ):
        done = lacking.harness(line)
        assert done.code == 3 and GAP in done.out, done


def test_dependencies_that_a_failed_build_kept_unknown_are_a_gap(world):
    world.write("requirements.txt", "tensorflow==2.30.0\n")
    world.write("setup.py", "from setuptools import setup\nsetup(install_requires=needs())\n")
    world.site.behaviour = lambda run: passes() if run.script == "train.py" else raises()
    done = world.harness("run --project . -- python train.py")
    assert (done.code, done.only["outcome"]) == (3, "pass"), done
    assert "the dependencies in setup.py" in done.json["incomplete"][0]


def test_merged_shards_keep_their_notes_and_gaps(lacking):
    for number in (1, 2):
        line = f"run --project . --tf 2.30.0,2.31.0 --shard {number}/2 -- python train.py"
        lacking.write(f"{number}.json", lacking.harness(line).json)
    done = lacking.harness("import 1.json 2.json")
    assert (done.code, done.json["incomplete"], len(done.json["run"]["notes"])) == (3, [GAP], 1)


@pytest.mark.parametrize("command", ["bisect", "blame"])
def test_a_search_without_a_dependency_gives_no_full_answer(lacking, command):
    lacking.site.behaviour = lambda run: passes() if run.tensorflow == "2.30.0" else raises()
    done = lacking.harness(f"{command} train.py --from 2.30.0 --to 2.31.0")
    assert done.json.get("boundaries") or done.json["packages"]
    assert (done.code, done.json["incomplete"]) == (3, [GAP]) and GAP in done.out


@pytest.mark.parametrize(
    ("fate", "code"),
    [
        (lambda new: "skipped", 3),
        (lambda new: failure(NO_MYLIB), 3),
        (lambda new: "failed" if new else "passed", 1),
    ],
)
def test_an_upgrade_without_a_dependency_is_never_safe(lacking, fate, code):
    lacking.site.behaviour = lambda run: suite(
        **{"a.py::ok": "passed", "a.py::t": fate(run.tensorflow == "2.32.0")}
    )
    done = lacking.harness("upgrade --to 2.32.0 --write new.txt")
    assert (done.code, done.json["highest_safe"], done.json["doubts"][0]) == (code, None, GAP)
    assert "Safe" not in done.out + done.err and GAP in done.out
    assert not (lacking.folder / "new.txt").exists()


@pytest.mark.parametrize("release", ["2.30.0", "2.32.0"])
def test_nor_is_one_that_had_to_drop_a_requirement(world, release):
    world.write("requirements.txt", "tensorflow==2.30.0\nmine==1\n")
    pin = MovedPin(name="mine", before="==1", after=None, reason="the index lacks it")
    world.moved[release] = (pin,)
    world.site.behaviour = lambda run: suite(**{"a.py::ok": "passed"})
    done = world.harness("upgrade --to 2.32.0")
    assert done.code == 3 and "Safe" not in done.out + done.err
    assert "Not installed: mine==1, since the index lacks it." in done.out


@pytest.mark.parametrize(
    ("text", "outcome", "code"),
    [
        (NO_MYLIB, "error", 3),
        ("ModuleNotFoundError: No module named 'tensorflow.contrib'", "fail", 1),
        ("ModuleNotFoundError: No module named 'own.gone'", "fail", 1),
        ("ValueError: boom", "fail", 1),
    ],
)
def test_only_the_want_of_a_package_is_excused(lacking, text, outcome, code):
    lacking.write("own/__init__.py", "")
    lacking.site.behaviour = lambda started: raises(text)
    done = lacking.harness("run --project . -- python train.py")
    assert (done.code, done.only["outcome"]) == (code, outcome)

    lacking.site.behaviour = lambda started: suite(**{"a.py": failure(text), "b.py::t": "passed"})
    done = lacking.harness("run --project . -- pytest")
    outcomes = [each["outcome"] for each in done.json["results"]]
    assert (done.code, outcomes) == (code, [outcome, outcome, "pass"])
