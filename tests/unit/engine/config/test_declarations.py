"""Each way to declare dependencies gives the same kind of reading."""

import json

import pytest

from harness.engine.config.declarations.project_files import build_system_of, read_project
from harness.errors import UsageError

POETRY = """
[tool.poetry.dependencies]
python = "^3.9"
tensorflow = "~2.15.0"
scipy = "^1.11"
extra = {version = "*", optional = true}
[tool.poetry.group.dev.dependencies]
pytest = "^7"
"""
STANDARD = """
[project]
name = "demo"
requires-python = ">=3.9"
dependencies = ["tensorflow==2.15.1", "scipy"]
[project.optional-dependencies]
plots = ["matplotlib"]
tests = ["pytest", "demo[plots]"]
docs = ["furo"]
"""
GROUPS = """
[project]
name = "demo"
dependencies = ["scipy", "mine"]
[dependency-groups]
lint = ["ruff"]
dev = ["hypothesis", {include-group = "lint"}]
[tool.uv.sources]
mine = {path = "../mine"}
"""
CONDA = """
dependencies:
  - conda-forge::scipy=1.11
  - python=3.10
  - cudatoolkit=11.2
  - pytorch
  - pip:
      - tensorflow==2.15.1
      - six
"""
PIPFILE = """
[packages]
tensorflow = "==2.15.1"
scipy = "*"
[dev-packages]
pytest = {version = ">=7"}
"""
METADATA = """Name: demo
Requires-Dist: terminaltables>=3
Requires-Dist: tensorflow>=1.14; extra == "tensorflow"
Requires-Dist: snapshottest; extra == "test"
"""


def read(folder, files, metadata=None):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return read_project(folder, metadata)


@pytest.mark.parametrize(
    ("files", "release", "required", "optional", "python"),
    [
        (
            {"pyproject.toml": POETRY},
            "<2.16.0,>=2.15.0",
            ["scipy<2.0,>=1.11"],
            ["pytest<8,>=7"],
            "<4.0,>=3.9",
        ),
        ({"pyproject.toml": STANDARD}, "==2.15.1", ["scipy"], ["pytest", "matplotlib"], ">=3.9"),
        ({"pyproject.toml": GROUPS}, "", ["scipy"], ["hypothesis"], None),
        ({"environment.yml": CONDA}, "==2.15.1", ["six"], ["scipy==1.11.*", "torch"], "==3.10.*"),
        ({"Pipfile": PIPFILE}, "==2.15.1", ["scipy"], ["pytest>=7"], None),
        (
            {"requirements.txt": "six", "requirements-dev.txt": "mock\nblack==19.3b0"},
            "",
            ["six"],
            ["mock"],
            None,
        ),
        (
            {"requirements/dev.txt": "ipdb", "tests/requirements.txt": "mock"},
            "",
            [],
            ["mock"],
            None,
        ),
    ],
    ids=["poetry", "extras", "groups", "conda", "pipenv", "dev list", "test list"],
)
def test_a_format_gives_what_the_tests_need(tmp_path, files, release, required, optional, python):
    found = read(tmp_path, files)
    assert ",".join(str(each.specifier) for each in found.tensorflow) == release
    assert (found.requirements, found.optional, found.python) == (required, optional, python)
    assert found.sources


def test_a_setup_script_is_left_to_its_build_backend(tmp_path):
    files = {"setup.py": "from setuptools import setup\nsetup(install_requires=compute())"}
    assert read(tmp_path, files).unread == "setup.py"
    found = read(tmp_path, files, METADATA)
    assert (found.requirements, found.optional) == (["terminaltables>=3"], ["snapshottest"])
    assert (found.sources, str(found.tensorflow[0])) == (
        ["setup.py (with the extra test)"],
        "tensorflow>=1.14",
    )


def test_a_script_that_is_only_called_setup_is_not_built(tmp_path):
    (tmp_path / "setup.py").write_text("download_the_data()")
    assert build_system_of(tmp_path) is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("uv.lock", '[[package]]\nname="scipy"\nversion="1.11.4"\nsource={registry="r"}\n'
         '[[package]]\nname="demo"\nversion="1"\nsource={editable="."}'),
        ("poetry.lock", '[[package]]\nname="scipy"\nversion="1.11.4"'),
        ("Pipfile.lock", json.dumps({"default": {"scipy": {"version": "==1.11.4"}}})),
    ],
)  # fmt: skip
def test_a_lock_file_gives_versions_and_installs_nothing_more(tmp_path, name, text):
    found = read(tmp_path, {"pyproject.toml": STANDARD, name: text})
    assert (found.requirements, found.locked) == (["scipy"], ["scipy==1.11.4"])
    assert found.for_recipes().written_for == "2.15.1"


def test_a_later_file_that_contradicts_a_pin_gives_way_and_is_named(tmp_path):
    found = read(
        tmp_path, {"requirements.txt": "six==1.15.0", "test-requirements.txt": "six>=1.16"}
    )
    assert (found.requirements, found.optional) == (["six==1.15.0"], [])
    assert "six>=1.16 (test-requirements.txt:1)" in found.left_out[0]


def test_what_comes_from_a_folder_is_not_fetched_under_its_name(tmp_path):
    assert "mine (pyproject.toml)" in read(tmp_path, {"pyproject.toml": GROUPS}).missing[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[project"),
        ("pyproject.toml", "[project]\ndependencies = 3"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nscipy = "^^"'),
        ("environment.yml", "dependencies: 3"),
        ("Pipfile", "packages = 3"),
        ("Pipfile.lock", "{"),
    ],
)
def test_a_damaged_file_is_refused_by_its_name(tmp_path, name, text):
    with pytest.raises(UsageError, match=name):
        read(tmp_path, {name: text})
