"""What a project declares and we do not follow is said, and shows no password."""

import pytest

from harness.engine.config.declarations.project_files import read_project
from harness.errors import UsageError
from tests.folders import write

PROJECT = '[project]\nname = "own"\ndependencies = ["tool"]\n'


def read(folder, text):
    return read_project(write(folder, {"pyproject.toml": text}), None)


def test_a_source_of_pdm_without_a_url_stops_the_run(tmp_path):
    with pytest.raises(UsageError, match="give the source 'corp' its url"):
        read(tmp_path, PROJECT + '[[tool.pdm.source]]\nname = "corp"')


def test_an_override_in_a_table_is_named(tmp_path):
    found = read(tmp_path, PROJECT + '[tool.uv]\noverride-dependencies = [{package = "tool"}]')
    assert "written as tables" in " ".join(found.left_out)


def test_a_url_in_the_place_of_a_version_shows_no_password(tmp_path):
    with pytest.raises(UsageError) as refusal:
        read(tmp_path, '[tool.poetry.dependencies]\ntool = "https://me:s3cr3t@corp.invalid/a"')
    assert "s3cr3t" not in str(refusal.value)
