"""Notebooks, printed output and bug reports on real releases."""

import contextlib
import functools
import hashlib
import http.server
import io
import json
import tarfile
import threading

import pytest

from harness.engine.config.notebook import notebook_text
from tests.driver import harness_json, x86_only
from tests.integration.misbehaving import QUICKEST
from tests.reports import filed

LOCAL = ["--backend", "local"]


@contextlib.contextmanager
def serving(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_log_line_that_colab_hides_is_reproduced_from_a_notebook(tmp_path, engine):
    loop = "import tensorflow as tf\nfor number in tf.data.Dataset.range(2):\n    print(number)"
    notebook = json.loads(notebook_text(["!pip install -q tensorflow==2.16.1", loop]))
    text = "My log says `Local rendezvous is aborting with status: OUT_OF_RANGE`, but not here."
    notebook["cells"].insert(0, {"cell_type": "markdown", "metadata": {}, "source": text})
    (file := tmp_path / "loop.ipynb").write_text(json.dumps(notebook))
    done = harness_json("triage", file, "--no-search")
    assert (done.code, done.json["verdict"], done.json["reported"]) == (0, "reproduced", "2.16.1")
    assert "End of sequence" in done.json["reason"]


def test_magics_work_and_each_failure_names_its_cell(tmp_path, local):
    notebooks = {
        "magics": ["%env A=1\n%matplotlib inline\nseen = !echo $A", "assert seen == ['1']\n6 * 7"],
        "timed": ["1", "%%time\n1 / 0", "print('not reached')"],
        "crash": ["import os\nos.abort()"],
        "colab": ["from google.colab import drive"],
    }
    for name, cells in notebooks.items():
        (tmp_path / f"{name}.ipynb").write_text(notebook_text(cells))
    cells = harness_json("run", *tmp_path.iterdir(), "--tf", QUICKEST, *LOCAL).cells
    assert {name: (each["outcome"], each["location"]) for name, each in cells.items()} == {
        "magics": ("pass", None),
        "timed": ("fail", "timed.ipynb, cell 2"),
        "crash": ("fail", "crash.ipynb, cell 1"),
        "colab": ("error", None),
    }
    assert "42" in cells["magics"]["logs"][0]["log"]
    assert "not reached" not in cells["timed"]["logs"][0]["log"]


@pytest.mark.parametrize("is_report", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_only_a_users_own_source_archive_is_built(tmp_path, local, is_report):
    setup = f"open({str(built := tmp_path / 'built')!r}, 'w')\n".encode()
    (folder := tmp_path / "simple" / "team-tools").mkdir(parents=True)
    with tarfile.open(file := folder / "team-tools-1.0.tar.gz", "w:gz") as archive:
        entry = tarfile.TarInfo("team-tools-1.0/setup.py")
        entry.size = len(setup)
        archive.addfile(entry, io.BytesIO(setup))
    link = f"{file.name}#sha256={hashlib.sha256(file.read_bytes()).hexdigest()}"
    (folder / "index.html").write_text(f'<a href="{link}">{file.name}</a>')
    code = "!pip install team-tools\nimport tensorflow"
    (tmp_path / "own.ipynb").write_text(notebook_text([code]))
    (tmp_path / "report.md").write_text(filed(code, version=QUICKEST))
    asked = ["triage", "report.md"] if is_report else ["run", "own.ipynb", "--tf", QUICKEST]
    with serving(tmp_path) as url:
        done = harness_json(*asked, *LOCAL, cwd=tmp_path, PIP_EXTRA_INDEX_URL=f"{url}/simple")
    assert (done.code, built.exists()) == (3, not is_report), done
    assert ("it has no wheel" in done.out) == is_report


@x86_only
def test_standard_output_is_compared_without_standard_error(tmp_path, local):
    (script := tmp_path / "has.py").write_text(
        "import random, sys, tensorflow as tf\n"
        "print(random.random(), file=sys.stderr)\n"
        "print(tf.__version__, object(), hasattr(tf, 'distributions'))\n"
    )
    done = harness_json("diff", "1.2.1", "1.3.0", script, "--compare-output", *LOCAL)
    line = "VERSION <object object at ADDRESS>"
    assert done.json["changes"][0]["details"] == [f"output: {line} False -> {line} True"], done
