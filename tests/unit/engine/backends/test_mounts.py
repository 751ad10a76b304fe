"""Which entries of /tmp a local case still sees. `tmp_path` stands for /tmp."""

import pytest

from harness.engine.backends import mounts
from harness.engine.config.platforms import host_platform
from harness.engine.config.releases import Inventory
from tests.folders import write


@pytest.fixture
def names(tmp_path, monkeypatch):
    monkeypatch.setattr(mounts, "private_folders", lambda: [str(tmp_path)])
    write(tmp_path, {"model/weights": ""})
    return lambda needed: [each.rpartition("/")[2] for each in mounts.entries_holding(needed)]


def test_a_python_brings_its_base_and_its_editable_packages(tmp_path, names):
    site = "venv/lib/python3.11/site-packages"
    files = {
        "venv/pyvenv.cfg": f"home = {tmp_path}/base/bin\n",
        f"{site}/a.pth": f"{tmp_path}/my tree/src\n",
        f"{site}/__editable___b_finder.py": f"MAPPING = {{'b': '{tmp_path}/other/b'}}\n",
        **dict.fromkeys(("base/bin/python", "my tree/src/a.py", "other/b/c.py", "real/python"), ""),
    }
    write(tmp_path, files)
    (tmp_path / "venv/python").symlink_to("../real/python")
    where = (f"{tmp_path}/venv/python", f"{tmp_path}/venv", None)
    found = Inventory("3.11.9", *where, host_platform(), "tensorflow", ())
    assert names(mounts.of_python(found)) == ["base", "my tree", "other", "real", "venv"]


def test_variables_bring_what_they_name_unless_it_is_yet_to_be_made(tmp_path, names):
    write(tmp_path, {"a/lib": "", "b/lib": "", "cuda/bin": ""})
    (tmp_path / "loop").symlink_to("loop")
    values = [f"{tmp_path}/a:{tmp_path}/b", f"--dir='{tmp_path}/cuda'", str(tmp_path)]
    values += [f"{tmp_path}/new/file", f"{tmp_path}/loop", "/" + "x" * 5000, "/\0"]
    assert names(mounts.named_in(values)) == ["a", "b", "cuda"]


def test_data_brings_each_step_of_its_links(tmp_path, names):
    write(tmp_path, {"data/rows": "", "near/rows": "", "far/rows": ""})
    for link, target in {"data/a": "../hop", "hop": "near", "near/b": "../far/rows"}.items():
        (tmp_path / link).symlink_to(target)
    (tmp_path / "near/back").symlink_to("../data")
    assert names(mounts.of_data(tmp_path / "data")) == ["data", "far", "hop", "near"]
    assert "model" in names(mounts.of_data(tmp_path))
