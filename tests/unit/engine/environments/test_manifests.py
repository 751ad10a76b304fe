"""Small wheels, installed by the real uv, held against their own lists of files."""

import hashlib
import sys
import types
from pathlib import Path

import pytest

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import host_platform
from harness.engine.config.sources import Indexes
from harness.engine.environments.install import install_wheels
from harness.engine.environments.lock import Package
from harness.engine.environments.uv import Uv
from harness.errors import Fault
from tests.indexes import serving, wheel

CODE = "answer = 'all of the file'\n"


@pytest.fixture
def index():
    with serving() as served:
        yield served


@pytest.fixture
def install(tmp_path_factory, index):
    def install(*names):
        folder = tmp_path_factory.mktemp("packages")
        files = {name: f"{name}-1.0-py3-none-any.whl" for name in names}
        packages = [
            Package(
                name=name,
                version="1.0",
                file=file,
                sha256=hashlib.sha256(index.files[file]).hexdigest(),
            )
            for name, file in files.items()
        ]
        request = types.SimpleNamespace(platform=host_platform())
        lock = types.SimpleNamespace(
            packages=packages, distribution="tensorflow", python="3.11", request=request
        )
        uv = Uv(Indexes(index_url=index.url))
        index.asked.clear()
        install_wheels(Recipe, lock, Path(sys.executable), uv, folder, is_foreign=True)
        return folder

    return install


def downloaded(index):
    return sorted({path.split("/")[-1].split("-")[0] for path in index.asked if ".whl" in path})


def cut_short(file):
    """It is a hard link, so this damages the download too."""
    with file.open("r+b") as opened:
        opened.truncate(3)


def test_a_damaged_download_is_fetched_again_and_no_other_is(index, install):
    index.add(wheel("tool", code=CODE), wheel("sound"))
    cut_short(install("tool", "sound") / "tool.py")
    assert (install("tool", "sound") / "tool.py").read_text() == CODE
    assert downloaded(index) == ["tool"]
    install("tool", "sound")
    assert downloaded(index) == []


def test_damage_to_a_file_that_two_packages_share_is_mended(index, install):
    index.add(wheel("tool", code=CODE), wheel("twin", code=CODE))
    cut_short(install("tool", "twin") / "tool.py")
    assert (install("tool") / "tool.py").read_text() == CODE
    assert (install("twin") / "twin.py").read_text() == CODE


def test_what_no_repair_mends_is_refused(index, install, monkeypatch):
    def on_a_bad_disk(uv, arguments, *more, **options):
        run(uv, arguments, *more, **options)
        if "--no-cache" not in arguments:
            (target,) = (each for each in arguments if each.startswith("--target="))
            cut_short(Path(target.partition("=")[2], "tool.py"))

    index.add(wheel("tool", code=CODE))
    run = Uv.run
    monkeypatch.setattr(Uv, "run", on_a_bad_disk)
    with pytest.raises(Fault, match=r"tool\.py is damaged"):
        install("tool")


def test_a_wheel_with_a_wrong_list_is_taken_and_costs_no_other_its_download(index, install):
    index.add(wheel("repacked", code=CODE, record="repacked.py,,5\n"), wheel("sound"))
    install("sound")
    assert (install("repacked", "sound") / "repacked.py").read_text() == CODE
    install("sound")
    assert downloaded(index) == []


@pytest.mark.parametrize("record", ["tool.py,,0\ntool-1.0.dist-info/RECORD,,41\n", ""])
def test_what_the_installer_rewrites_is_no_damage(index, install, record):
    index.add(wheel("tool", code="", record=record))
    install("tool")
    install("tool")
    assert downloaded(index) == []
