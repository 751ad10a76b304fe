"""These tests use real TensorFlow, Docker and Wine. They share the user's cache of environments."""

import functools

import pytest

from harness.engine.backends import wine
from harness.engine.backends.containers import connect
from harness.engine.backends.local import can_isolate
from harness.errors import Fault
from tests.driver import missing


@functools.cache
def _docker_obstacle():
    from harness.engine.backends.docker import Docker

    try:
        Docker(print).images.get("linux", None)
    except Fault as fault:
        return str(fault)
    return None


@pytest.fixture
def engine():
    if obstacle := _docker_obstacle():
        missing(obstacle)
    client = connect()
    yield client
    client.close()


@pytest.fixture
def local():
    if not can_isolate():
        missing("the network cannot be cut around a local process")
    return "local"


@pytest.fixture(params=["docker", "local"])
def backend(request):
    request.getfixturevalue("engine" if request.param == "docker" else "local")
    return request.param


@pytest.fixture
def local_wine(local):
    if not wine.program():
        missing("Wine is not installed")
