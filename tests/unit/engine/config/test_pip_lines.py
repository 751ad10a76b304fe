"""Requirement files and a notebook's install commands, beyond what pip itself can confirm."""

import os

import pytest

from harness.engine.config.declarations.notebooks import add_notebook
from harness.engine.config.declarations.project_files import read_project, read_requirements
from harness.engine.config.notebook import notebook_text, read_notebook
from harness.engine.config.requirements import Requirements
from harness.engine.config.sources import Indexes, NamedIndex, Origin
from harness.errors import UsageError

CORP = "https://corp.invalid/simple"
MARK = "%pip install --only-binary=:all:"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/setup.py").touch()
    (tmp_path / "lib/r.txt").write_text("attrs\n")
    (tmp_path / "more.txt").write_text("mock==4.0\n")
    return tmp_path.resolve()


def listed(folder, text):
    (folder / "requirements.txt").write_text(text)
    return read_project(folder, None)


def installed(folder, *cells):
    (folder / "n.ipynb").write_text(notebook_text(list(cells)))
    found = Requirements()
    add_notebook(read_notebook(folder / "n.ipynb"), folder, found)
    return found


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (
            "hg+https://me:secret@code.invalid/a#egg=a",
            "a (requirements.txt:1), which comes from hg",
        ),
        ("./gone", "whose path does not exist"),
        ("a @ file:///build/a", "whose path does not exist"),
        ("gone-1.0-py3-none-any.whl", "gone (requirements.txt:1), whose path"),
        ("-r gone.txt", "gone.txt (requirements.txt:1), which cannot be read"),
        ("-r https://me:secret@lists.invalid/r.txt", "which is not fetched"),
        ("git+https://${NOT_SET_HERE}@code.invalid/a", "${NOT_SET_HERE}"),
    ],
)
def test_what_cannot_be_installed_is_missing(folder, line, said):
    found = listed(folder, line)
    (missing,) = found.missing
    assert said in missing
    assert "secret" not in missing
    assert (found.requirements, found.direct) == ([], [])


def test_no_other_index_stands_in_for_one_whose_password_is_not_set(folder):
    found = listed(folder, "-i https://${NOT_SET_HERE}@corp.invalid/simple\nmine")
    assert found.missing
    assert "corp.invalid" in found.indexes.index_url


@pytest.mark.parametrize("line", ["--frobnicate", "six --hash", "-r 'open", "six==1 six==2"])
def test_a_line_that_pip_refuses_is_refused_by_its_number(folder, line, capsys):
    with pytest.raises(UsageError, match=r"requirements\.txt:2: "):
        listed(folder, f"# first\n{line}")
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("line", "name", "location", "revision"),
    [
        ("-e git+git@code.invalid:a/b.git@v1#egg=b", "b", "ssh://git@code.invalid/a/b.git", "v1"),
        ("git+git://code.invalid/b#egg=My_B==1.0", "my-b", "git://code.invalid/b", ""),
        ("git+https://code.invalid/b@c0ffee#egg=b-1.0", "b", "https://code.invalid/b", "c0ffee"),
    ],
)
def test_the_forms_of_older_pips_are_taken(folder, line, name, location, revision):
    (direct,) = listed(folder, line).direct
    assert (direct.name, direct.location, direct.revision) == (name, location, revision)


def test_a_wheel_of_tensorflow_gives_the_release(folder):
    found = listed(folder, "https://wheels.invalid/tensorflow_gpu-2.1.0-cp37-cp37m-win_amd64.whl")
    assert (found.pinned_release, found.direct) == ("2.1.0", [])


def test_a_list_in_capitals_is_read(folder):
    (folder / "REQUIREMENTS.txt").write_text("six")
    assert read_project(folder, None).requirements == ["six"]


def test_lists_that_are_not_read_are_named(folder):
    for name in ("requirements-gpu.txt", "conda-cpu.yml", "requirements.in", "requirements-a.txt"):
        (folder / name).touch()
    (said,) = listed(folder, "-r requirements-a.txt").left_out
    assert said.endswith(": conda-cpu.yml, requirements-gpu.txt")


def test_an_extra_that_a_later_list_asks_for_is_taken_and_the_others_are_named(folder):
    extras = 'optional-dependencies = {My_Plots = ["matplotlib"], docs = ["furo"]}'
    (folder / "pyproject.toml").write_text(f'[project]\nname = "demo"\n{extras}')
    (folder / "requirements-test.txt").write_text("-e .[my-plots]")
    found = read_project(folder, None)
    assert found.optional == ["matplotlib"]
    assert "the extras and groups docs (pyproject.toml)" in found.left_out[0]


def test_the_index_of_a_list_for_tests_does_not_replace_the_projects(folder):
    (folder / "requirements-test.txt").write_text("-i https://tools.invalid/simple\nmock")
    indexes = listed(folder, f"--extra-index-url {CORP}\nmine").indexes
    assert (indexes.index_url, indexes.extra_index_urls) == (None, [CORP])
    assert indexes.tied == {"mock": indexes.named[0].name}


def test_a_strangers_list_reaches_no_variable_file_or_server(folder, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    text = f"${{TOKEN}}\n-r more.txt\n-i {CORP}\n./lib\ngit+https://code.invalid/a\nsix==1.16.0"
    (folder / "theirs.txt").write_text(text)
    found = read_requirements([folder / "theirs.txt"], wheels_only=True)
    assert (found.requirements, found.direct, found.missing) == (["six==1.16.0"], [], [])
    assert (found.indexes, len(found.left_out)) == (Indexes(), 5)


@pytest.mark.parametrize("place", [0, 1])
def test_a_strangers_notebook_names_no_source_wherever_its_mark_is(folder, place):
    cells = [f"!pip install six -i {CORP} -f lib ./lib git+https://code.invalid/a -r more.txt"]
    cells.insert(place, MARK)
    found = installed(folder, *cells)
    assert (found.requirements, found.direct, found.missing) == (["six"], [], [])
    assert not found.indexes
    assert found.for_recipes().wheels_only


def test_a_users_own_wish_for_wheels_keeps_their_index(folder):
    found = installed(folder, f"!pip install --only-binary :all: mine -i {CORP}")
    assert found.indexes.named[0].url == CORP
    assert installed(folder, "!pip install --only-binary :all: six").for_recipes().wheels_only


@pytest.mark.parametrize(
    ("cell", "requirements"),
    [
        ("!pip install -qr more.txt", ["mock==4.0"]),
        ("!pip install --timeout 100 six", ["six"]),
        ("!pip install six; echo done", ["six"]),
        ("!uv pip install --system six", ["six"]),
        ("!pip install --use-feature 2020-resolver six", ["six"]),
        ("%cd lib\n!pip install -r r.txt -r ../more.txt", ["attrs", "mock==4.0"]),
        ("!pip install --dry-run six\n!pip install --help", []),
    ],
)
def test_only_a_package_becomes_one(folder, cell, requirements):
    found = installed(folder, cell)
    assert (found.requirements, found.missing) == (requirements, [])


@pytest.mark.parametrize(
    "cell",
    [
        "!pip install $WHAT",
        "!pip install six=={version}",
        "!pip install --frobnicate six",
        "!pip install -i $INDEX mine",
        "!pip install thing.whl",
        "!pip install -e .",
        "!pip install -r ../outside.txt",
        "!conda install -y six",
    ],
)
def test_what_a_notebook_asks_for_in_vain_is_missing(folder, cell):
    (folder / "outside.txt").write_text("six")
    (folder / "sub").mkdir()
    found = installed(folder / "sub", cell)
    assert (found.requirements, found.direct, len(found.missing)) == ([], [], 1)


@pytest.mark.parametrize(
    "cell",
    [
        f"!pip install mine -i {CORP}",
        f"!PIP_INDEX_URL={CORP} pip install mine",
        f"!uv pip install --default-index {CORP} mine",
        f"!pip config set global.index-url {CORP}\n!pip install mine",
    ],
)
def test_a_commands_index_is_tied_to_its_own_packages(folder, cell):
    found = installed(folder, "!pip install six", cell)
    assert found.indexes == Indexes(named=[NamedIndex("index", CORP)], tied={"mine": "index"})


def test_a_notebook_installs_a_folder_and_keeps_its_constraints(folder):
    found = installed(folder, "!cd lib && python setup.py develop", "!pip install -c more.txt six")
    (direct,) = found.direct
    assert (direct.origin, direct.editable) == (Origin.FOLDER, True)
    assert os.path.samefile(direct.location, folder / "lib")
    assert found.constraints == ["mock==4.0"]
