"""The numbers that a real process prints and writes reach its result, in every backend."""

from tests.driver import harness_json

SCRIPT = """
import logging, os, sys
import numpy as np

value = float(os.environ["VALUE"])
print("first")
logging.warning("logged %s", value)
print("printed", value, "with", os.environ["TOKEN"])
np.savetxt("changed.csv", [value])
np.save(os.path.join(os.environ["TF_HARNESS_ARTIFACTS"], "a.npy"), [1, value])
with open("huge.csv", "w") as file:
    file.write(str(value))
    file.truncate(70 << 20)
"""


def test_what_is_printed_logged_and_written_is_held_against_a_baseline(tmp_path, backend):
    (tmp_path / "it.py").write_text(SCRIPT)
    (tmp_path / "changed.csv").write_text("7\n")
    (tmp_path / "untouched.csv").write_text("7\n")
    words = [
        "run",
        "it.py",
        "--tf",
        "2.2.0",
        "--backend",
        backend,
        "--env",
        "VALUE",
        "--env",
        "TOKEN",
    ]
    words += ["--match", "nothing"]
    given = {"cwd": tmp_path, "TOKEN": "73519024"}

    first = harness_json(*words, "--write-baseline", ".known.json", VALUE="0.5", **given).only
    kept = {each["file"] or each["name"]: each for each in first["recorded"]["series"]}
    assert set(kept) == {"logged", "printed", "changed.csv", "a.npy", "huge.csv"}
    assert "64 MB" in kept["huge.csv"]["unread"]
    assert first["logs"][0]["log"] == "first\nWARNING:root:logged 0.5\nprinted 0.5 with ***\n"

    assert harness_json(*words, "--baseline", ".known.json", VALUE="0.5", **given).code == 0
    done = harness_json(*words, "--baseline", ".known.json", VALUE="0.7", **given)
    assert done.code == 1
    for place in ("logged", "printed", "changed.csv, row 1:", "a.npy[1]:"):
        assert f"{place} 0.5 -> 0.7" in done.out
    assert "huge.csv differs" in done.out


GATE = """
import json, os
import numpy as np
import tensorflow as tf

score = float(tf.keras.activations.hard_sigmoid(tf.constant(-2.0)))
print("printed %.4f" % score)
np.save("scores.npy", [2 * score])
with open(os.environ["TF_HARNESS_METRICS"], "w") as file:
    json.dump({"reported": 3 * score}, file)
"""


def test_the_hard_sigmoid_of_keras_3_blocks_an_upgrade_until_keras_2_is_kept(tmp_path, local):
    (tmp_path / "gate.py").write_text(GATE)
    ends = ("--from", "2.15.1", "--to", "2.16.1", "--backend", "local")
    done = harness_json("upgrade", *ends, "--", "python", "gate.py", cwd=tmp_path)
    (cause,) = done.json["causes"]
    assert (done.code, len(cause["numbers"]), cause["package"]) == (1, 3, "keras"), done
    assert "printed 0.1 -> 0.1667" in cause["numbers"]
    remedy = done.json["remedy"]
    assert (remedy["verified"], remedy["setup"]["compared"]["numbers"]) == (True, 3)
