"""pytest's results arrive whole: held against plain pytest, and under its plugins."""

import os
import re
import subprocess

import pytest

from tests.driver import harness, harness_json
from tests.integration.suites import RELEASE, generated, project, write

WORDS = {"PASSED": "pass", "XPASS": "pass", "FAILED": "fail", "ERROR": "fail"}
WORDS |= {"SKIPPED": "skip", "XFAIL": "skip"}
MODES = {"plain": "", "s": "-s", "x": "--maxfail 9", "xdist": "-n 2", "reruns": "--reruns 1"}


def run(folder, *flags, backend="local", **variables):
    return harness_json("run", "--backend", backend, *flags, cwd=folder, **variables)


def by_plain_pytest(python, folder, flags):
    """From what `-v` prints. A test that started and has no word took the process along."""
    command = [python, "-m", "pytest", "-v", "-rN", "--tb=no", "-p", "no:cacheprovider"]
    command += ["--continue-on-collection-errors", *flags.replace("-s", "").split()]
    # Bytecode would damage the shared environment, and xdist's workers do not inherit -B.
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    printed = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True
    ).stdout
    test, word = r"(?P<test>[\w/]+\.py::.+?)", f"(?P<word>{'|'.join(WORDS)})"
    forms = [rf"^\[gw\d+\] \[ *\d+%\] {word} {test} $", rf"^{test} {word}\b"]
    forms += [] if "-n" in flags else [rf"^{test} (?P<word>)\Z"]
    found = {}
    for line in (line for form in forms for line in re.finditer(form, printed, re.MULTILINE)):
        if found.get(line["test"]) != "fail":
            found[line["test"]] = WORDS.get(line["word"], "fail")
    return found


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))]
)
def test_each_test_of_a_generated_suite_gets_what_plain_pytest_gives_it(tmp_path, local, seed):
    commands = {name: f"pytest {flags}" for name, flags in MODES.items()}
    folder = project(tmp_path, generated(seed, crashes=seed % 2), **commands)
    cells = run(folder).cells
    where = ["--tf", RELEASE, "--backend", "local", "--", "sh", "-c", "command -v python"]
    python = harness("shell", f"{folder.name}/plain", *where, cwd=folder).out.strip()
    for name, flags in MODES.items():
        theirs = by_plain_pytest(python, folder, flags)
        ours = {
            cell["test"]: cell["outcome"]
            for case, cell in cells.items()
            if case.startswith(f"{name}:") and "::" in case
            if cell["reason"] != "pytest stopped before this test"
        }
        assert ours == theirs and len(ours) > 5, name
        assert cells[f"{name}:a/test_broken.py"]["outcome"] == "fail"
        assert cells[f"{name}:a/test_optional.py"]["outcome"] == "skip"
        is_cut_short = name == "x" or (seed % 2 and name != "xdist")
        assert cells[f"{name} (session)"]["suite"]["whole"] is not bool(is_cut_short), name


EFFECTS = """
    import json, logging, multiprocessing, os, threading, warnings
    def test_warns(): warnings.warn("NEEDLE will go", UserWarning)
    def test_logs(): logging.warning("NEEDLE is old")
    def test_prints_and_goes_on():
        print("NEEDLE")
        print("an epoch\\n" * 100_000)
    def test_prints_from_c(): os.write(2, b"\\xff NEEDLE\\n")
    def test_quiet(): pass
    def test_reads_its_own(capfd):
        os.write(1, b"own")
        assert capfd.readouterr().out == "own"
    def report(loss): json.dump({"loss": loss}, open(os.environ["TF_HARNESS_METRICS"], "w"))
    def test_learns(): report(0.5)
    def test_learns_as_well(): report(0.5)
    def test_diverges(): report(float("nan"))
    def finish(worker):
        worker.start()
        worker.join()
    def test_thread(): finish(threading.Thread(name="T", target=lambda: 1 / 0))
    def test_child(): finish(multiprocessing.Process(target=lambda: 1 / 0))
"""
CAPTURES = {
    "fd": "pytest",
    "no": "pytest -s",
    "sys": "pytest --capture=sys",
    "xdist": "pytest -n 1",
}


@pytest.mark.parametrize(
    "backend", ["local", pytest.param("docker", marks=pytest.mark.slow)], indirect=True
)
def test_warnings_metrics_and_deaths_belong_to_their_test(tmp_path, backend):
    cells = run(project(tmp_path, {"test_it.py": EFFECTS}, **CAPTURES), backend=backend).cells
    for name in CAPTURES:
        # With this capture a fork's traceback goes to its own memory.
        how = "exited with 1" if name == "sys" else "raised ZeroDivisionError: division by zero"
        own = {
            case.partition("::test_")[2]: cell
            for case, cell in cells.items()
            if f"{name}:t" in case
        }
        assert {
            test: cell["message"] for test, cell in own.items() if cell["outcome"] != "pass"
        } == {
            "diverges": "the metric loss is nan",
            "thread": "Exception in thread T: ZeroDivisionError: division by zero",
            "child": f"a child process {how}",
        }, name
        assert own["warns"]["warnings"] == ["UserWarning: NEEDLE will go"]
        assert own["logs"]["warnings"] == ["NEEDLE is old"]
        measured = [test for test, cell in own.items() if cell["metrics"]]
        assert measured == ["learns", "learns_as_well", "diverges"]
        session = cells[f"{name} (session)"]
        assert (session["outcome"], session["warnings"], session["metrics"]) == ("pass", [], {})


def test_a_symptom_is_found_in_each_test_that_shows_it(tmp_path, local):
    dies = "def test_dies():\n        os.write(2, b'NEEDLE')\n        os.abort()\n"
    folder = project(tmp_path, {"test_it.py": f"{EFFECTS}    {dies}"}, **CAPTURES)
    cells = run(folder, "--match", "NEEDLE").cells
    for name in CAPTURES:
        shown = [case for case, cell in cells.items() if cell["symptom"] and f"{name}:t" in case]
        assert [case.partition("::test_")[2] for case in shown] == [
            *("warns", "logs", "prints_and_goes_on", "prints_from_c", "dies")
        ], name
        assert cells[shown[-1]]["signal"] == "SIGABRT"


def test_a_large_suite_and_any_bytes_arrive_whole(tmp_path, local):
    source = """
        import os, pytest
        @pytest.mark.parametrize("n", range(4300))
        def test_many(n):
            print("\\u2501" * 2000)
            assert n != 4298
        def test_name(): raise ValueError(os.fsdecode(b"caf\\xe9.jpg"))
    """
    done = run(project(tmp_path, {"test_it.py": source}, tests="pytest -q"))
    troubled = {
        name: cell["message"] for name, cell in done.cells.items() if cell["outcome"] != "pass"
    }
    assert len(done.cells) == 4302 and troubled == {
        "test_it.py::test_many[4298]": "AssertionError: assert 4298 != 4298",
        "test_it.py::test_name": "ValueError: caf\\udce9.jpg",
    }
    assert len(done.out.splitlines()) < 30


def test_plugins_that_spread_repeat_or_split_tests_hide_nothing(tmp_path, local):
    source = """
        import atexit, os
        def test_a(): pass
        def test_second_time():
            os.seen = getattr(os, "seen", 0) + 1
            assert os.seen > 1
        def test_parts(subtests):
            for n in range(3):
                with subtests.test(n=n): assert n != 1
        def test_dies(): os.abort()
        def test_last(): atexit.register(lambda: 1 / 0)
    """
    spread = "pytest -n 1 --max-worker-restart 0"
    commands = {"spread": spread, "again": "pytest --reruns 1 -k 'not dies and not parts'"}
    folder = project(tmp_path, {"test_it.py": source}, **commands)
    cells = run(folder).cells
    outcomes = [cell["outcome"] for case, cell in cells.items() if case.startswith("spread:")]
    assert outcomes == ["pass", "fail", "fail", "fail", "skip"]
    assert not cells["spread (session)"]["suite"]["whole"]
    again = cells["again:test_it.py::test_second_time"]
    assert (again["outcome"], again["flaky"]) == ("pass", True)
    assert "ZeroDivisionError" in cells["again (session)"]["message"]
    one = run(folder, f"{folder.name}/spread", "--test", "test_it.py::test_a")
    assert (one.code, list(one.cells)) == (0, ["spread (session)", "spread:test_it.py::test_a"])


def test_ids_are_the_same_in_every_backend_and_run(tmp_path, engine, local):
    source = """
        import os, sys, pytest
        PLACES = [__file__, os.environ["HOME"], os.environ["TF_HARNESS_DATA"], pytest.__file__]
        @pytest.mark.parametrize("it", [*PLACES, sys.prefix, object(), object()], ids=str)
        def test_it(it): pass
    """
    folder = project(tmp_path, {"test_it.py": source, "data/rows": ""}, tests="pytest")
    first, second = (run(folder, "--data", "data", backend=each) for each in ("docker", "local"))
    assert list(first.cells) == list(second.cells) and len(first.cells) == 8
    assert "test_it.py::test_it[./test_it.py]" in first.cells


def test_the_gate_tells_a_test_that_was_removed_from_one_that_is_hidden(tmp_path, local):
    def files(last):
        return {
            "test_a.py": f"def test_known(): assert 0\ndef test_kept(): pass\n{last}",
            "test_b.py": "import os\nif 'NEW' not in os.environ:\n  def test_old_api(): pass",
            "test_c.py": "def test_ignored(): pass",
            "test_d.py": "import os\nassert 'BROKEN' not in os.environ\ndef test_lost(): pass",
            "conftest.py": "import os\ncollect_ignore = ['test_c.py'] * ('NEW' in os.environ)",
        }

    folder = project(tmp_path, files("def test_removed(): pass"), tests="pytest")
    assert run(folder, "--write-baseline", "known.json").code == 1
    write(folder, files("def test_added(): __import__('warnings').warn('mask')"))
    removed = run(folder, "--baseline", "known.json")
    assert removed.code == 0 and "UserWarning: mask" in removed.out, removed
    hidden = run(folder, "--baseline", "known.json", "--env", "NEW=1")
    gaps = [each["case"] for each in hidden.json["baseline"]["changes"] if each["gap"]]
    assert (hidden.code, gaps) == (3, ["test_b.py::test_old_api", "test_c.py::test_ignored"])
    lost = run(folder, "--baseline", "known.json", "--env", "BROKEN=1")
    assert lost.code == 1 and "test_d.py could not be collected: AssertionError" in lost.out


def test_an_import_error_is_one_cause_wherever_pytest_wraps_it(tmp_path, local):
    files = {"lib.py": "from os import absent", "sub/__init__.py": "import lib"}
    files |= {"test_a.py": "import lib", "sub/test_b.py": "def test_b(): pass"}
    command = "pytest --import-mode=importlib --continue-on-collection-errors"
    done = run(project(tmp_path, files, tests=command))
    (cause,) = done.json["causes"]
    assert (len(cause["cells"]), cause["message"][:11]) == (2, "ImportError"), done
