"""A child that died, or a test that failed, is seen through shells, pipes and other Pythons."""

import sys

import pytest

from harness.engine.config.notebook import AS_SCRIPT
from harness.engine.config.options import Request
from tests.children import MORE_NOTEBOOKS, SCRIPTS, TEST, told
from tests.driver import ROOT
from tests.guests import attempt_at, write_notebook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's /proc")


def check(attempt, outcome, words):
    said = told(attempt.outcome, attempt.message or attempt.reason, attempt.location, attempt.log)
    assert attempt.outcome == outcome and words in said, (said, attempt.log)


@pytest.mark.parametrize("name", MORE_NOTEBOOKS)
def test_a_notebook_gets_its_true_verdict(tmp_path, name):
    cells, *expected = MORE_NOTEBOOKS[name]
    check(attempt_at(write_notebook(tmp_path / "n/n.ipynb", cells), tmp_path), *expected)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_gets_its_true_verdict(tmp_path, name):
    source, *expected = SCRIPTS[name]
    (tmp_path / "s").mkdir()
    (tmp_path / "s/s.py").write_text(source)
    check(attempt_at(tmp_path / "s/s.py", tmp_path), *expected)


SLOW_TO_BE_ATTENDED = f"""import os, sys, time
sys.path.insert(0, {str(ROOT)!r})
from harness.guest import hooks
os.register_at_fork(after_in_parent=lambda: time.sleep(0.5))
hooks.watch_descendant()
print(flush=True)
time.sleep(60)
"""


@pytest.mark.parametrize("signal", [9, 15])
def test_a_child_that_is_killed_on_purpose_as_soon_as_it_prints_is_no_death(tmp_path, signal):
    """On a busy machine the fork may run long before the process that waits for it."""
    line = f"mkfifo said; python -S child.py > said & read < said; kill -{signal} $!"
    (tmp_path / "s").mkdir()
    (tmp_path / "s/child.py").write_text(SLOW_TO_BE_ATTENDED)
    source = f"import subprocess, time\nsubprocess.run(['bash', '-c', {line!r}])\ntime.sleep(0.5)"
    (tmp_path / "s/s.py").write_text(source)
    check(attempt_at(tmp_path / "s/s.py", tmp_path), "pass", "")


@pytest.mark.parametrize(
    ("killing", "outcome", "words"),
    [("!kill -9 `cat pid`", "pass", ""), ("!timeout 5 sh by_another `cat pid`", "warn", "SIGKILL")],
)
def test_an_orphan_that_a_notebooks_line_kills_is_no_death(tmp_path, killing, outcome, words):
    cells = ["%%bash\nsleep 60 &> /dev/null & echo $! > pid", killing, "!sleep 0.5"]
    notebook = write_notebook(tmp_path / "n/n.ipynb", cells)
    (tmp_path / "n/by_another").write_text("kill -9 $1")
    check(attempt_at(notebook, tmp_path), outcome, words)


@pytest.mark.parametrize(("rest", "outcome"), [("| cat", "fail"), ("2> log || true", "pass")])
def test_a_command_hides_a_failed_test_only_on_purpose(tmp_path, rest, outcome):
    (tmp_path / "p").mkdir()
    (file := tmp_path / "p/test_x.py").write_text(TEST)
    request = Request(["sh", "-c", f"python -m unittest {rest}"], project=file.parent)
    assert attempt_at(file, tmp_path, request).outcome == outcome


def test_colabs_notebook_may_do_what_only_colab_allows(tmp_path):
    cells = ["#@title Set up\n%%writefile a\n1", "!sleep 60 &", "%%shell\ncat a"]
    check(attempt_at(write_notebook(tmp_path / "n/n.ipynb", cells, colab={}), tmp_path), "pass", "")


def test_a_reports_script_may_run_a_loop_and_exit(tmp_path):
    cells = [("import asyncio, sys\nasyncio.run(asyncio.sleep(0))\nsys.exit(0)", AS_SCRIPT)]
    check(attempt_at(write_notebook(tmp_path / "n/n.ipynb", cells), tmp_path), "pass", "")


SPAWNS = """import multiprocessing, unittest
class Test(unittest.TestCase):
    def test_child(self):
        child = multiprocessing.get_context("spawn").Process(target=print)
        child.start()
        child.join()
        print("the child ended with", child.exitcode)
"""


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "pytest", "-s"],
        ["-m", "unittest"],
        ["-c", "from test_x import *; Test().test_child()"],
    ],
)
def test_a_command_can_spawn_a_process(tmp_path, arguments):
    """Such a child begins by importing the main script, which here is ours."""
    (tmp_path / "p").mkdir()
    (file := tmp_path / "p/test_x.py").write_text(SPAWNS)
    attempt = attempt_at(file, tmp_path, Request(["python", *arguments], project=file.parent))
    assert "the child ended with 0" in attempt.log


def test_code_on_the_command_line_finds_nothing_imported_for_it(tmp_path):
    (tmp_path / "p").mkdir()
    request = Request(["python", "-c", "os.getcwd()"], project=tmp_path / "p")
    check(attempt_at(tmp_path / "p/none", tmp_path, request), "fail", "NameError")
