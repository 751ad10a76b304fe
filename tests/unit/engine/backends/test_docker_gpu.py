"""Which card a container is told to use. WSL2 and Docker Desktop show it all of them."""

from unittest import mock

import pytest
from packaging.version import Version

from harness.engine.backends import docker
from harness.engine.backends.protocol import Launch
from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact
from harness.engine.environments.cache import Environment
from tests.cards import T4, lock_with


@pytest.fixture
def backend(monkeypatch):
    daemon = mock.Mock(is_desktop=False, caps=lambda _: {})
    monkeypatch.setattr(docker, "Daemon", lambda _: daemon)
    monkeypatch.setattr(docker, "ContainerGuest", mock.Mock())
    return docker.Docker(print)


@pytest.fixture
def launch(tmp_path):
    for name in ("in", "environment"):
        (tmp_path / name).mkdir()
    recipe = Recipe(Exact(Version("2.16.1")), Platform.LINUX_X86_64, "12.3")
    environment = Environment(recipe, lock_with(), tmp_path / "environment", tmp_path)
    return Launch(environment, tmp_path, "test", gpu=T4.uuid)


def test_a_container_is_asked_for_one_card_and_told_its_uuid(backend, launch):
    backend.start(launch)
    asked = backend.daemon.container.call_args.kwargs
    assert asked["gpu"] == asked["environment"]["CUDA_VISIBLE_DEVICES"] == T4.uuid


def test_an_image_does_not_keep_the_uuid_of_this_machines_card(backend, launch, monkeypatch):
    monkeypatch.setattr(docker, "commit_image", commit := mock.Mock())
    backend.freeze(launch, "repro")
    assert commit.call_args.kwargs["environment"]["CUDA_VISIBLE_DEVICES"] == "0"
