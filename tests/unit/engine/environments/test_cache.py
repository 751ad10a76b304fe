import concurrent.futures
import os
import shutil

import pytest

from harness import places
from harness.engine.environments import cache, folders, scratch
from harness.errors import Fault
from harness.files import GIGABYTE


@pytest.fixture
def folder():
    return places.cache() / "environments" / "one"


def builder(folder, calls):
    def build(damaged):
        calls.append(damaged)
        folder.mkdir()
        (folder / "file").write_text("whole")

    return build


def test_a_folder_is_built_once_however_many_ask(folder):
    calls = []
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: folders.ensure(folder, builder(folder, calls)), range(4)))
    assert calls == [False]


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("")])
def test_a_damaged_folder_is_built_again(folder, damage):
    calls = []
    folders.ensure(folder, builder(folder, calls))
    damage(folder / "file")
    folders.ensure(folder, builder(folder, calls))
    assert (calls, (folder / "file").read_text()) == ([False, True], "whole")


@pytest.mark.parametrize(("gains_bytecode", "builds"), [(True, [False]), (False, [False, True])])
def test_new_bytecode_is_damage_unless_the_folder_may_gain_it(folder, gains_bytecode, builds):
    calls = []
    folders.ensure(folder, builder(folder, calls), gains_bytecode=gains_bytecode)
    (folder / "__pycache__").mkdir()
    (folder / "__pycache__" / "file.pyc").touch()
    folders.ensure(folder, builder(folder, calls), gains_bytecode=gains_bytecode)
    assert calls == builds


def test_a_failed_build_leaves_nothing(folder):
    def build(damaged):
        folder.mkdir()
        raise Fault("no")

    with pytest.raises(Fault):
        folders.ensure(folder, build)
    assert not folder.exists()


def test_cleaning_spares_what_a_live_run_uses_and_removes_what_a_dead_one_left(folder):
    folders.ensure(folder, builder(folder, []))
    (dead := scratch.root() / "dead").mkdir(parents=True)
    with scratch.open_scratch() as live:
        live.claim(folder)
        assert not dead.exists()
        assert cache.remove_environments() == 1
        assert not cache.remove_downloads(everything=True)
    assert cache.remove_environments() == 0
    assert not folder.exists()


def test_room_is_made_by_the_least_recently_used_that_is_not_in_use(monkeypatch):
    names = ["used again", "in use", "oldest idle", "newest"]
    with scratch.open_scratch() as live:
        for age, name in enumerate(names):
            folder = places.cache() / "environments" / name
            folders.ensure(folder, builder(folder, []))
            os.utime(folder / folders.MARKER, (age + 1, age + 1))
        folders.ensure(folder := folder.with_name("used again"), builder(folder, []))
        live.claim(folder.with_name("in use"))
        monkeypatch.setenv("TF_HARNESS_CACHE_BUDGET", "4G")  # One of unknown size counts as 1 GB.
        monkeypatch.setattr(cache, "_KEPT_FREE", 0)  # Whatever this machine's disk has left.
        cache.make_room()
    assert [folder.name for folder in cache.installed()] == ["in use", "newest", "used again"]


def test_room_is_made_within_the_budget_when_the_disk_is_nearly_full(monkeypatch):
    for age, name in enumerate(["oldest", "older", "newest"]):
        folder = places.cache() / "environments" / name
        folders.ensure(folder, builder(folder, []))
        os.utime(folder / folders.MARKER, (age + 1, age + 1))
    usage = shutil.disk_usage(places.cache())

    def disk_of_five_gigabytes(path):
        return usage._replace(free=(5 - len(cache.installed())) * GIGABYTE)

    monkeypatch.setattr(shutil, "disk_usage", disk_of_five_gigabytes)
    monkeypatch.setenv("TF_HARNESS_CACHE_BUDGET", "100G")
    cache.make_room()
    assert [folder.name for folder in cache.installed()] == ["newest"]
