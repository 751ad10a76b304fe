"""Scripts that print times, bars, paths and unseeded losses give no alarm against themselves."""

import itertools
import os
import subprocess
import sys

import pytest

from tests.driver import ROOT
from tests.unit.fakes import passes

SCRIPTS = sorted((ROOT / "tests" / "ordinary").glob("*.py"))
# Every run draws other numbers, but the same ones each time that the test runs.
SEEDED = """
import random, runpy, sys
script, seed = sys.argv[1], int(sys.argv[2])
random.seed(seed)
if "numpy" in open(script, encoding="utf-8").read():
    import numpy
    numpy.random.seed(seed)
runpy.run_path(script)
"""


def diff_of(world, script, folder, first_seed=0):
    seeds = itertools.count(first_seed)

    def run(started):
        seed = str(next(seeds))
        (own := folder / seed).mkdir()
        log = subprocess.check_output(
            [sys.executable, "-u", "-X", "utf8", "-c", SEEDED, script, seed],
            cwd=own,
            env=os.environ | {"PYTHONHASHSEED": seed},
            stderr=subprocess.STDOUT,
        )
        written = (path for path in own.rglob("*") if path.is_file())
        files = {path.relative_to(own).as_posix(): path.read_bytes() for path in written}
        return passes(log.decode(), files=files)

    world.site.behaviour, world.site.seats = run, 1
    return world.harness("diff 2.30.0 2.39.0 train.py")


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_it_is_neither_a_regression_nor_in_doubt(world, script, tmp_path_factory):
    done = diff_of(world, script, tmp_path_factory.mktemp("runs"))
    assert (done.code, done.json["changes"]) == (0, [])
    assert done.json["compared"]["numbers"] + done.json["compared"]["varying"] > 0
