"""Cases that misbehave, through the real backends."""

import shutil
import signal

import pytest

from tests.driver import ROOT, harness, harness_json
from tests.integration.misbehaving import (
    PASS,
    QUICKEST,
    RELEASE,
    catalogue,
    running,
    running_case,
    started,
    verdicts,
    wait_until,
)

EARLY = ("fail", "exit", None)
ANYWHERE = {
    "fine": PASS,
    "exits_well": PASS,
    "exits_badly": EARLY,
    "leaves_early": EARLY,
    "raises": ("fail", "exception", "it"),
    "raises_another": ("fail", "exception", None),
    "warns_from_c": ("warn", None, "it"),
    "crashes": ("fail", "signal", None),
    "crashes_at_exit": ("fail", "signal", None),
    "hangs": ("fail", "timeout", None),
    "leaves_a_daemon": PASS,
    "finds_no_daemon": PASS,
    "child_finishes_for_it": EARLY,
    "floods": ("warn", None, "it"),
    "reads_input": PASS,
    "closes_its_streams": PASS,
    "speaks_as_the_guest": EARLY,
    "litters": PASS,
    "finds_no_litter": PASS,
    "has_no_network": PASS,
    "cannot_change_the_environment": PASS,
}


@pytest.mark.parametrize("script", ["behaviours.py", "after_import.py"])
def test_each_way_to_end_is_told_apart(tmp_path, backend, script):
    run = catalogue(tmp_path, script, ANYWHERE, release=RELEASE)
    done = harness_json(*run, "--backend", backend, "--jobs", "1", A_SECRET="hidden")
    assert verdicts(done) == ANYWHERE, done
    assert {cell["forked"] for cell in done.cells.values()} == {script == "after_import.py"}
    assert done.cells["raises"]["location"] == "behaviours.py:30"
    assert done.cells["crashes"]["signal"] == "SIGSEGV"
    assert done.cells["warns_from_c"]["level"] == "warning"
    assert len(done.cells["floods"]["logs"][0]["log"]) < 300_000
    assert not running("^sleep 86399")


def test_a_container_holds_a_case_that_takes_everything(tmp_path, engine):
    table = {
        "is_not_root": PASS,
        "sees_no_file_of_the_users": PASS,
        "prints_a_gigabyte": ("warn", None, "it"),
        "forks_without_end": ("fail", "exception", None),
        "eats_memory": ("fail", "signal", None),
        "fine": PASS,
    }
    done = harness_json(
        *catalogue(tmp_path, "behaviours.py", table),
        "--backend",
        "docker",
        "--memory",
        "1G",
        "--env",
        f"USERS_FILE={ROOT / 'README.md'}",
    )
    assert verdicts(done) == table, done
    assert not running("^sleep 86398")


def test_a_case_that_kills_its_guest_is_an_error_and_harms_no_other(tmp_path, local):
    run = catalogue(tmp_path, "after_import.py", {"kills_its_supervisor": PASS, "fine": PASS})
    done = harness_json(*run, "--backend", "local", "--jobs", "1")
    assert [cell["outcome"] for cell in done.cells.values()] == ["error", "pass"]
    assert done.code == 3


def test_a_slow_import_is_not_a_hang(tmp_path, local):
    (tmp_path / "tensorflow.py").write_text("import time\ntime.sleep(3)\n")
    (tmp_path / "quick.py").write_text("import tensorflow\n")
    done = harness_json(
        "run", tmp_path / "quick.py", "--tf", QUICKEST, "--backend", "local", "--timeout", "1"
    )
    assert done.only["outcome"] == "pass", done


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=lambda sent: sent.name)
def test_a_stopped_run_keeps_its_results_and_leaves_nothing_running(tmp_path, backend, sent):
    run = catalogue(tmp_path, "behaviours.py", {"fine": PASS, "hangs": PASS}, hang_after=300)
    with started(*run, "--backend", backend, "--jobs", "1") as process:
        wait_until(lambda: running_case("hangs") or process.poll() is not None)
        wait_until(lambda: "pass" in harness("show").out)
        process.send_signal(sent)
        process.communicate(timeout=60)
    assert process.returncode == (130 if sent is signal.SIGINT else -sent)
    wait_until(lambda: not running_case("hangs"), seconds=30)
    stored = harness_json("report", "last").cells
    assert stored["fine"]["outcome"] == "pass"
    assert stored.get("hangs", {"outcome": "error"})["outcome"] == "error"


def test_the_proof_of_a_gpu_cannot_fall_back_to_the_cpu(tmp_path, local):
    """A CPU build is asked for the proof, and must refuse it."""
    (script := tmp_path / "empty.py").write_text("")
    shutil.copytree(ROOT / "harness" / "guest", tmp_path / "guest")  # The case has its own /tmp.
    shell = "TF_HARNESS_DEVICE=gpu python guest/start.py record empty.py; cat record"
    done = harness("shell", script, "--tf", RELEASE, "--backend", "local", "--", "sh", "-c", shell)
    assert "'gpu_problem': " in done.out and "TensorFlow finds no GPU" in done.out, done
    assert "'gpu': " not in done.out
