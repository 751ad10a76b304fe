"""A notebook as a target: what is read from it, and what its failures mean."""

import json

import pytest

from harness.engine.config import notebook
from harness.engine.config.notebook import notebook_text
from harness.engine.config.options import Request
from harness.engine.planning.request import check
from harness.errors import UsageError
from tests.unit.fakes import passes, raises


def needs(world, *sources):
    return check(Request(world.write("n.ipynb", notebook_text(list(sources))))).requirements


@pytest.mark.parametrize(
    "line",
    [
        "!pip install -q six==1.16.0",
        "%pip install 'six==1.16.0' > /dev/null 2>&1",
        "pip install --upgrade six==1.16.0  # needed",
        "! pip3 install \\\n  six==1.16.0",
        "!{sys.executable} -m pip install six==1.16.0 | tail -1",
        "!pip uninstall -y mock && pip -q install six==1.16.0",
        "!pip install six==1.15.0\n!pip install six==1.16.0",
        "%%bash\npip install six==1.16.0",
        "if True:\n    !uv pip install six==1.16.0",
    ],
)
def test_an_install_line_is_a_requirement(world, line):
    found = needs(world, line)
    assert (found.requirements, found.optional, found.left_out) == (
        ["six==1.16.0"],
        ["ipython"],
        [],
    )


def test_what_colab_has_is_added_where_it_is_imported(world):
    world.write("pandas.py", "")
    found = needs(world, "import os, sklearn.metrics as m, utils, pandas\nfrom PIL import Image")
    assert found.optional == ["ipython", "pillow", "scikit-learn"]


def test_its_pin_is_the_release_and_no_installer_runs(world):
    source = "if True:\n    !pip install \\\n tensorflow==2.33.0\nx = 1"
    needs(world, source)
    assert world.harness("run n.ipynb").only["tensorflow"] == "2.33.0"
    job = check(Request("n.ipynb")).targets[0].start(world.folder)
    assert job.cells == ((1, "if True:\n    pass\n\nx = 1"),)


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        ("ModuleNotFoundError: No module named 'google.colab'", "error"),
        ("FileNotFoundError: '/content/drive/MyDrive/a.csv'", "error"),
        ("Exception: URL fetch failure on https://example.invalid/a", "error"),
        ("ModuleNotFoundError: No module named 'lyra'", "error"),
        ("ModuleNotFoundError: No module named 'tensorflow.contrib'", "fail"),
        ("ModuleNotFoundError: No module named 'distutils'", "fail"),
    ],
)
def test_what_only_its_home_had_is_no_failure(world, error, outcome):
    needs(world, "import lyra, tensorflow")
    world.site.behaviour = lambda _: (raises(error)[0] | {"cell": "n.ipynb, cell 1"}, "")
    result = world.harness("run n.ipynb --tf 2.30.0").only
    assert result["outcome"] == outcome
    assert "n.ipynb, cell 1" in (result["location"] or result["reason"])


def test_every_command_takes_it(world):
    needs(world, "!pip install six==1.16.0")
    world.site.behaviour = lambda on: raises() if on.tensorflow > "2.35" else passes()
    assert world.harness("diff 2.30.0 2.39.0 n.ipynb").code == 1
    found = world.harness("bisect n.ipynb --from 2.30.0 --to 2.39.0").json
    assert found["boundaries"][0]["after"] == "2.35.0"
    assert world.harness("history n.ipynb").json["series"][0]["events"][0]["after"] == "2.35.0"
    assert world.harness("upgrade n.ipynb --from 2.30.0").json["highest_safe"] == "2.34.0"
    made = world.harness("new kept --from n.ipynb --tf 2.34,2.35", json_too=False)
    assert (made.code, world.site.started[-1].packages["six"]) == (0, "1.16.0"), made
    assert {(each.script, each.args[0]) for each in world.site.started} == {
        ("run_command.py", "-n")
    }


def test_the_third_format_is_read(world):
    cell = {"cell_type": "code", "input": ["x = 1\n", "x"], "outputs": [], "language": "python"}
    old = {"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": [cell]}]}
    assert notebook.parse_notebook(json.dumps(old), "old").code[0].source == "x = 1\nx"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (notebook_text(["x"])[:-20], "damaged notebook"),
        ("[]", "damaged notebook"),
        ('{"nbformat": 4, "cells": [{"cell_type": "code"}], "metadata": {}}', "damaged notebook"),
        ("<!DOCTYPE html>", "web page"),
        (notebook_text([" "]), "no code"),
        (notebook_text(["x" * (notebook.MOST_TEXT + 1)]), "limit of 1 MB"),
        (" " * (notebook.LIMIT + 1), "limit of 32 MB"),
    ],
    ids=lambda value: value[:16],
)
def test_a_wrong_file_is_refused(world, text, message):
    with pytest.raises(UsageError, match=message):
        check(Request(world.write("n.ipynb", text)))
