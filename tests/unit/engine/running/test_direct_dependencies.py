"""Fetching direct dependencies, with real git and a server on loopback. Nothing is really built."""

import hashlib
import shutil
import zipfile

import pytest

from harness.engine.config.declarations.project_files import read_project
from harness.engine.config.options import Options
from harness.engine.config.platforms import Platform
from harness.engine.environments import direct_wheels
from harness.engine.environments.scratch import open_scratch
from harness.engine.environments.uv import Uv
from harness.engine.running.direct_dependencies import DirectDependencies
from harness.engine.running.observer import Observer
from harness.errors import Fault, Uncontained
from tests.folders import git, write
from tests.indexes import serving, wheel

LIBRARY = {"setup.py": "", "mylib.py": "first"}


class Builder(Observer):
    """It makes a wheel of mylib.py, and fails without the file that setup.py names."""

    def __init__(self, spare):
        self.spare, self.builds, self.notes = spare, 0, []

    def note(self, text):
        self.notes.append(text)

    def wheel_files(self, snapshot, inside):
        source = snapshot.folder / inside
        if not (source / (source / "setup.py").read_text()).exists():
            raise Fault("no such file")
        self.builds += 1
        name, content = wheel("mylib", code=(source / "mylib.py").read_text())
        (file := self.spare.mktemp("built") / name).write_bytes(content)
        shutil.unpack_archive(file, file.parent / "files", "zip")
        return file.parent / "files"


@pytest.fixture
def builder(tmp_path_factory):
    return Builder(tmp_path_factory)


@pytest.fixture
def take(tmp_path, builder):
    def take(line):
        found = read_project(write(tmp_path / "project", {"requirements.txt": line}), None)
        with open_scratch() as scratch:
            direct = DirectDependencies(builder, scratch, Options(), Uv(), builder)
            direct.add_to(found, [Platform.LINUX_X86_64])
        return found

    return take


def code_of(found):
    (package,) = found.built
    with zipfile.ZipFile(direct_wheels.wheel_of(package)) as archive:
        return archive.read("mylib.py").decode()


def commit(repository, files):
    write(repository, files)
    for command in ("init -b main", "add .", "commit -m change"):
        git(repository, *command.split())
    return (repository / ".git" / "refs" / "heads" / "main").read_text().strip()


def test_a_folder_is_built_again_only_when_it_changes(tmp_path, take, builder):
    folder = write(tmp_path / "project" / "lib", LIBRARY)
    first = take("./lib").for_recipes()
    assert (take("./lib").for_recipes(), builder.builds) == (first, 1)
    write(folder, {"mylib.py": "second"})
    changed = take("./lib")
    assert code_of(changed) == "second" and changed.for_recipes().digest != first.digest


def test_a_setup_py_may_read_a_file_of_the_project_above_it(tmp_path, take):
    write(tmp_path / "project", {"VERSION": "1"})
    write(tmp_path / "project" / "lib", LIBRARY | {"setup.py": "../VERSION"})
    assert code_of(take("./lib")) == "first"


def test_an_engine_that_cannot_contain_the_build_stops_the_command(tmp_path, take, builder):
    def refuse(*_):
        raise Uncontained("no Docker engine answers")

    builder.wheel_files = refuse
    write(tmp_path / "project" / "lib", LIBRARY)
    with pytest.raises(Uncontained):
        take("./lib")


def test_a_branch_is_followed_and_a_tag_or_a_commit_stays(tmp_path, take):
    first = commit(repository := tmp_path / "repository", LIBRARY)
    git(repository, "tag", "-a", "v1", "-m", "v1")
    line = f"mylib @ git+{repository.as_uri()}"
    assert code_of(take(line)) == "first"
    second = commit(repository, {"mylib.py": "second"})
    revisions = {"": second, "@main": second, "@v1": first, f"@{first[:8]}": first}
    assert {each: take(line + each).built[0].commit for each in revisions} == revisions
    assert "has no branch or tag 'gone'" in take(f"{line}@gone").missing[0]


def test_a_repository_that_does_not_answer_gives_its_last_commit_and_says_so(
    tmp_path, take, builder
):
    head = commit(repository := tmp_path / "repository", LIBRARY)
    take(line := f"mylib @ git+{repository.as_uri()}")
    repository.rename(tmp_path / "away")
    assert take(line).built[0].commit == head and head[:12] in builder.notes[0]
    unknown = take(f"{line}@main")
    assert (unknown.built, unknown.excluded, len(unknown.missing)) == ([], {"mylib"}, 1)


def test_a_download_must_have_its_hash_and_be_the_package_that_is_named(take):
    name, content = wheel("mylib", code="first")
    with serving((name, content)) as server:
        url = f"http://{server.host}/{name}"
        assert code_of(take(f"{url}#sha256={hashlib.sha256(content).hexdigest()}")) == "first"
        assert "does not have the hash" in take(f"{url}#sha256={'0' * 64}").missing[0]
        assert "is the package mylib" in take(f"other @ {url}").missing[0]
        assert "HTTP 404" in take(f"mylib @ {url}.tar.gz").missing[0]
        assert not take(f"mylib @ {url}.tar.gz ; sys_platform == 'win32'").missing
