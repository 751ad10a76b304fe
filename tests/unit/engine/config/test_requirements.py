import pytest

from harness.engine.config.declarations.project_files import read_requirements
from harness.engine.config.options import Request
from harness.engine.planning.request import check
from harness.errors import UsageError

PASTED = """```
(venv) C:\\work> pip freeze
absl-py==1.4.0
certifi @ file:///croot/certifi_1671487769961/work/certifi
-e git+https://token@example.invalid/team/repo.git#egg=repo
NumPy==1.23.5 \\
    --hash=sha256:00
six          1.16.0
tensorflow-gpu==2.10.1  # as reported
WARNING: You are using pip version 21
```
"""


def test_a_pasted_freeze_gives_its_pins_its_release_and_what_was_left_out(tmp_path):
    (file := tmp_path / "freeze.txt").write_bytes(PASTED.replace("\n", "\r\n").encode("utf-16"))
    reading = read_requirements([file])
    assert reading.for_recipes().requirements == ("absl-py==1.4.0", "numpy==1.23.5", "six==1.16.0")
    assert reading.for_recipes().freeze_of == "2.10.1"
    assert reading.left_out == [
        "certifi (freeze.txt:4), which comes from a URL or a path",
    ]


def test_included_files_constraints_and_indexes_are_followed(tmp_path):
    (tmp_path / "a.txt").write_text(
        "-r b.txt\n-c c.txt\n--extra-index-url=http://127.0.0.1/simple\n"
    )
    (tmp_path / "b.txt").write_text("pandas>=1\n")
    (tmp_path / "c.txt").write_text("numpy<2\n")
    reading = read_requirements([tmp_path / "a.txt"])
    assert (reading.requirements, reading.constraints) == (["pandas>=1"], ["numpy<2"])
    assert reading.indexes.extra_index_urls == ["http://127.0.0.1/simple"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("six\nnumpy = 1\n", "a.txt:2: 'numpy = 1' is not a"), ("-r a.txt", "itself")],
)
def test_a_wrong_file_is_refused(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_requirements([tmp_path / "a.txt"])


def test_a_pyproject_gives_its_dependencies_and_a_suite_gets_pytest(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[project]\ndependencies = ["tensorflow==2.12.0", "six==1.16.0"]\n'
        '[project.optional-dependencies]\ntest = ["mock"]\ndocs = ["sphinx"]\n'
    )
    found = check(Request("python -m pytest -q", project=tmp_path)).requirements
    assert found.for_recipes().wanted == ("pytest", "six==1.16.0", "mock")
    assert (found.pinned_release, found.for_recipes().freeze_of) == ("2.12.0", None)
