"""`tf-harness sweep` on real releases, and on one that has been made to misbehave."""

import subprocess

import pytest

from harness.engine.environments.scratch import open_scratch
from tests.driver import OFFLINE, environment, harness_json, x86_only
from tests.integration import published

# Loaded by the Python of a virtual environment, once TensorFlow is.
SABOTAGE = """
import functools, os, random, time
import tensorflow as tf

def spoil(name, change):
    original = getattr(tf.math, name)
    setattr(tf.math, name, functools.wraps(original)(lambda x, name=None: change(original, x)))

def crashes(original, x):
    return os.abort() if x.dtype == tf.float64 else original(x)

def hangs(original, x):
    return time.sleep(600) if x.dtype == tf.float64 and x.shape == (3, 4) else original(x)

def flipped(original, x):
    return 2 * tf.stop_gradient(original(x)) - original(x)

spoil("cosh", lambda original, x: original(x) + x * x / 64)
spoil("sinh", crashes)
spoil("expm1", flipped)
spoil("log1p", lambda original, x: original(x) + random.random())
spoil("atanh", lambda same, x: same(x) * (1 + 2e-7) if x.dtype == tf.float32 else same(x))
if os.environ.get("HANG"):
    spoil("asinh", hangs)
del tf.math.zeta
"""


def changes(done):
    return {(each["api"], each["kind"]): each for each in done.json["changes"]}


def test_the_silent_changes_of_keras_3_are_found_and_a_script_leads_bisect_to_them(engine):
    only = "activations.hard_sigmoid,losses.KLDivergence,.CategoricalAccuracy,layers.Conv1D"
    done = harness_json("sweep", "2.15.1", "2.16.1", "--only", only, "--fresh")
    found = changes(done)
    assert done.code == 1 and not done.json["incomplete"], done
    assert found.keys() >= {
        ("tf.keras.activations.hard_sigmoid", "value"),
        ("tf.keras.losses.KLDivergence", "value"),
        ("tf.keras.metrics.CategoricalAccuracy", "value"),
        ("tf.keras.layers.Conv1D", "raises"),
    }
    assert ("tf.keras.layers.Conv1D", "value") not in found  # Both have the same weights.
    script = found["tf.keras.activations.hard_sigmoid", "value"]["script_file"]
    searched = harness_json("bisect", script, "--from", "2.15.1", "--to", "2.16.1")
    assert [each["after"] for each in searched.json["boundaries"]] == ["2.16.1"], searched


@x86_only
def test_the_oldest_releases_are_swept_and_factors_that_are_not_unique_raise_no_alarm(engine):
    done = harness_json("sweep", "1.15.0", "2.2.0", "--only", "tf.linalg.svd,tf.linalg.qr,.eigh")
    assert done.json["compared"] >= 3 and not done.json["incomplete"], done
    # 2.2.0 really gives two singular values of 0 in float16.
    moved = [(it["api"], it["varied"]) for it in done.json["changes"] if it["kind"] == "value"]
    assert moved == [("tf.linalg.svd", "float16")]


@pytest.fixture
def spoilt(tmp_path):
    with open_scratch() as scratch:
        installed = published.environment(scratch, "2.16.1")
        make = ["-B", "-m", "venv", "--without-pip", "--system-site-packages", tmp_path / "env"]
        subprocess.run([installed / "bin/python", *make], check=True)
        (packages,) = tmp_path.glob("env/lib/*/site-packages")
        (packages / "sabotage.py").write_text(SABOTAGE)
        (packages / "tensorflow.py").write_text(
            "import os, sys\n"
            "sys.path.remove(here := os.path.dirname(__file__))\n"
            "del sys.modules['tensorflow']\n"
            "import tensorflow\n"
            "sys.path.append(here)\n"
            "import sabotage\n"
        )
        yield tmp_path / "env"


def test_each_kind_of_fault_is_told_apart_and_its_script_shows_it(local, spoilt):
    only = ",".join(
        f"tf.math.{it}" for it in ["cosh", "sinh", "expm1", "log1p", "atanh", "zeta", "acosh"]
    )
    done = harness_json("sweep", "2.16.1", spoilt, "--only", only)
    found = changes(done)
    assert done.code == 1 and not done.json["incomplete"], done
    blamed = {key: each["wrong"] for key, each in found.items() if each["kind"] != "raises"}
    assert blamed.items() >= {
        (("tf.math.cosh", "value"), "after"),
        (("tf.math.sinh", "crash"), "after"),
        (("tf.math.expm1", "gradient"), "after"),
    }
    assert not {"tf.math.log1p", "tf.math.atanh", "tf.math.acosh"} & {name for name, _ in blamed}
    assert [each["api"] for each in done.json["not_compared"]] == ["tf.math.log1p"]
    assert done.json["names"] == {"came": [], "went": ["tf.math.zeta"]}
    script = found["tf.math.sinh", "crash"]["script_file"]
    ran = subprocess.run([*OFFLINE, spoilt / "bin/python", script], env=environment())
    assert ran.returncode in (-6, 128 + 6)


@pytest.mark.slow
def test_a_hang_is_a_finding_and_the_sweep_goes_on(local, spoilt):
    done = harness_json(
        "sweep", "2.16.1", spoilt, "--only", "math.asinh,math.cosh", "--env", "HANG=1"
    )
    assert changes(done).keys() >= {("tf.math.asinh", "hang"), ("tf.math.cosh", "value")}, done


@pytest.mark.slow
def test_two_installs_of_one_release_give_no_change(local):
    with open_scratch() as scratch:
        done = harness_json("sweep", "2.16.1", published.environment(scratch, "2.16.1"))
    assert (done.code, done.json["changes"]) == (0, []), done
    assert done.json["compared"] > 1500
