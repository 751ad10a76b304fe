"""The stages of a run on real releases: through the API's manual, and `prepare`."""

import os
import re
import shutil
import subprocess
import sys

from tests.driver import OFFLINE, ROOT, environment, harness_json, x86_only


def test_the_examples_in_the_manual_print_what_it_says(tmp_path, local):
    blocks = re.findall(r"(?ms)^```(.*?)\n(.*?)^```", (ROOT / "docs" / "api.md").read_text("utf-8"))
    program, printed = (
        "".join(text for kind, text in blocks if kind == wanted) for wanted in ("python", "text")
    )
    (tmp_path / "train.py").write_text(dict(blocks)["python file=train.py"])
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert printed
    assert (done.stdout, done.stderr) == (printed, "")


@x86_only
def test_after_prepare_a_matrix_runs_with_no_network(tmp_path, engine, local):
    """In an empty cache, with a release that has to be looked up and has no committed lock."""
    (folder := tmp_path / "work").mkdir()
    (folder / "matrix.yaml").write_text("matrix: {tensorflow: 1.2, env: {A: [0, 1]}}")
    (folder / "use.py").write_text("import os, tensorflow\nprint(os.environ['A'])\n")
    asked = ["use.py", "--backend", "docker"]
    where = {"cwd": folder, "TF_HARNESS_CACHE": str(cache := tmp_path / "cache")}

    prepared = harness_json("prepare", *asked, **where)
    rows = prepared.json["environments"]
    assert (prepared.code, [each["state"] for each in rows]) == (0, ["installed"] * 2), prepared
    assert len(list(cache.glob("environments/*/"))) == 1

    for listing in cache.glob("index/*/tensorflow*.json"):
        os.utime(listing, (0, 0))  # As on a later day.
    done = harness_json("run", *asked, **where, prefix=OFFLINE)
    assert [each["logs"][0]["log"][-2:] for each in done.json["results"]] == ["0\n", "1\n"], done
    assert (done.code, "does not answer; using its list" in done.err) == (0, True)
    assert {each["image"] for each in done.json["environments"].values()} == {rows[0]["image"]}
    shutil.rmtree(cache)
