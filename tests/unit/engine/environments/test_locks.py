import dataclasses
import json

import pytest

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import parse_releases
from harness.engine.environments.index import Index
from harness.engine.environments.lock import differences, parse_lock, read_lock, splice
from harness.engine.environments.locks import Locks
from harness.errors import NewerFormat, StaleLock, Unavailable, without_credentials
from tests.driver import ROOT

RECIPE = Recipe(parse_releases("2.21.0")[0], Platform.LINUX_X86_64)
FILE = ROOT / "locks" / "2.21.0-linux-x86_64.json"


@pytest.mark.parametrize("file", sorted(ROOT.glob("locks/*.json")), ids=lambda path: path.stem)
def test_a_committed_lock_is_sound_and_holds_no_url(file):
    text = file.read_text()
    assert "://" not in text
    assert file.stem.startswith(parse_lock(text, file).request.tensorflow + "-")


def test_a_lock_for_another_request_is_stale():
    with pytest.raises(StaleLock, match="made for deps release, not latest"):
        read_lock(FILE, dataclasses.replace(RECIPE, deps="latest"))


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ('"version": "2.21.0"', '"version": "2.20.0"', StaleLock),
        ('"name": "keras"', '"name": "keras --index-url x"', StaleLock),
        ('"conda"', '<<<<<<< "conda"', StaleLock),
        ('"format": 1', '"format": 2', NewerFormat),
    ],
)
def test_an_edited_lock_is_refused(tmp_path, old, new, error):
    (file := tmp_path / FILE.name).write_text(FILE.read_text().replace(old, new))
    with pytest.raises(error):
        read_lock(file, RECIPE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_a_lock_that_a_shell_has_saved_is_the_same_lock(tmp_path, encoding):
    (file := tmp_path / FILE.name).write_text(FILE.read_text(), encoding, newline="\r\n")
    assert read_lock(file, RECIPE) == read_lock(FILE, RECIPE)


def test_a_lock_survives_being_written():
    lock = read_lock(FILE, RECIPE)
    assert parse_lock(lock.text(), "text").digest == lock.digest
    assert json.loads(lock.text())["request"]["tensorflow"] == "2.21.0"


def test_swapping_every_difference_gives_the_other_lock_and_swapping_one_only_that():
    first = read_lock(FILE, RECIPE)
    second = parse_lock(FILE.with_name("2.20.0-linux-x86_64.json").read_text(), "second")
    assert splice(first, second, differences(first, second)).digest == second.digest
    mixed = splice(first, second, ["keras", "tensorboard"])
    assert differences(first, mixed) == ["keras", "tensorboard"]
    assert mixed.request.tensorflow == "2.21.0"


def test_credentials_are_cut_from_any_url():
    text = "at https://me:p@ss@host/simple and http://token@other/x, by me@example"
    assert without_credentials(text) == "at https://host/simple and http://other/x, by me@example"


def test_a_lock_that_needs_numpy_compiled_for_a_mac_is_a_skip():
    recipe = Recipe(parse_releases("2.6.0")[0], Platform.MACOS_ARM64)
    with pytest.raises(Unavailable, match=r"numpy 1\.19\.5 would have to be compiled"):
        Locks((), Index(print), print).check(recipe)
