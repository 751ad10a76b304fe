"""Small wheels, installed by the real uv, held against their own lists of files."""

import sys
import zipfile

import pytest

from harness.environments import downloads, manifests
from harness.environments.uv import Uv


@pytest.fixture
def install(tmp_path):
    def install(name, record):
        about = f"{name}-1.0.dist-info"
        with zipfile.ZipFile(wheel := tmp_path / f"{name}-1.0-py3-none-any.whl", "w") as archive:
            archive.writestr(f"{name}.py", "pass")
            archive.writestr(
                f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
            )
            archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            archive.writestr(f"{about}/RECORD", record)
        target = [f"--target={tmp_path / 'packages'}", f"--python={sys.executable}"]
        Uv().run(["pip", "install", "--no-index", *target, wheel], tmp_path)
        return manifests.damaged(tmp_path, tmp_path / "packages")

    return install


def downloaded():
    return sorted(file.stem for file in downloads.root().glob("uv/archive-*/*/*.py"))


@pytest.mark.parametrize(
    "record",
    [
        "tool.py,,4\ntool-1.0.dist-info/RECORD,,\n",
        "tool.py,,4\ntool-1.0.dist-info/RECORD,,41\n",
        "",
    ],
    ids=["usual", "with its own size", "empty"],
)
def test_what_the_installer_rewrites_is_no_damage(install, record):
    assert install("tool", record) == set()


def test_only_the_download_that_differs_from_its_list_is_removed(install):
    install("sound", "sound.py,,4\n")
    damaged = install("repacked", "repacked.py,,5\n")
    assert damaged == {"repacked-1.0.dist-info"}
    downloads.remove_packages(damaged)
    assert downloaded() == ["sound"]


def test_all_downloads_go_when_the_damaged_one_cannot_be_found(install):
    install("sound", "sound.py,,4\n")
    downloads.remove_packages({"other-1.0.dist-info"})
    assert downloaded() == []


def test_a_list_that_a_failed_install_left_empty_is_passed_over(tmp_path):
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "conda-meta" / "python-3.11.0-0.json").touch()
    assert manifests.damaged(tmp_path, tmp_path / "packages") == set()
