"""CUDA builds on a CPU, which shows all but the GPU's own part."""

import pytest

from tests.driver import harness_json, x86_only

pytestmark = [x86_only, pytest.mark.slow]

COMPILES = """
import subprocess
import tensorflow as tf

assert tf.function(lambda x: x + 1, jit_compile=True)(tf.constant(1)) == 2, "XLA reads its flags"
subprocess.run(["ptxas", "--version"], check=True)
"""


@pytest.mark.parametrize("release", ["2.11.0", "2.14.0", "2.16.1"])
def test_a_release_that_needs_ptxas_has_it(release, local, tmp_path):
    (script := tmp_path / "compiles.py").write_text(COMPILES)
    done = harness_json("run", script, "--tf", release, "--cuda", "tested", "--backend", "local")
    assert (done.code, done.only["outcome"] in ("pass", "warn")) == (0, True), done
    (record,) = done.json["environments"].values()
    assert record["broken"] is None
