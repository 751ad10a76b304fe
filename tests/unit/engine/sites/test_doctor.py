"""`doctor`, with no engine, and with made-up answers from the index and conda-forge."""

import shutil

import pytest

from harness.engine.environments import conda
from harness.engine.sites import upkeep as checks
from harness.files import GIGABYTE
from tests.unit.fakes import LONG_AGO, package


@pytest.fixture
def doctor(world, monkeypatch):
    def ask(files=(("tensorflow.whl", LONG_AGO, False),), free=50):
        usage = shutil.disk_usage(world.folder)._replace(free=free * GIGABYTE)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
        monkeypatch.setattr(checks, "fetch_files", lambda *_: files)
        monkeypatch.setattr(conda, "solve", lambda *_: [package("python", "3.11.9")])
        monkeypatch.setenv("DOCKER_HOST", f"unix://{world.folder}/absent")
        done = world.harness("doctor", json_too=False)
        rows = done.out.splitlines()
        return done.code, {row[9:25].strip(): (row[:9].strip(), row[25:]) for row in rows}

    return ask


def test_a_machine_whose_engine_does_not_answer_is_limited_and_fit(doctor):
    code, rows = doctor()
    assert (code, rows["conda-forge"]) == (0, ("ok", "offers Python 3.11.9"))
    assert rows["docker backend"] == (
        "limited",
        "no Docker engine answers (DOCKER_HOST is set); "
        "your own code runs only with --backend local",
    )


@pytest.mark.parametrize(
    ("trouble", "subject", "words"),
    [({"free": 1}, "cache", "1.0 GB free"), ({"files": []}, "package index", "does not list")],
)
def test_what_every_run_needs_is_a_problem_when_it_is_missing(doctor, trouble, subject, words):
    code, rows = doctor(**trouble)
    assert (code, rows[subject][0], words in rows[subject][1]) == (3, "PROBLEM", True)


def test_an_index_without_dates_gets_advice(doctor):
    code, rows = doctor([("tensorflow.whl", None, False)])
    assert (code, "--deps latest" in rows["package index"][1]) == (0, True)
