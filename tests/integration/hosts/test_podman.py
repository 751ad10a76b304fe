"""Podman, through its service with Docker's API. It has no registry, so the base is made here."""

import pytest

from harness import places
from tests.driver import harness, harness_json
from tests.integration.hosts.cells import RUN, check_cells
from tests.integration.hosts.engines import running_podman

pytestmark = pytest.mark.slow


def test_podman_builds_the_image_and_runs_cells(home):
    places.cache().mkdir(parents=True, exist_ok=True)
    with running_podman(shared=[places.cache()]) as engine:
        assert "Podman" in str(engine.client.version()["Components"])
        check_cells(harness_json(*RUN, DOCKER_HOST=engine.address))
        assert not engine.client.containers.list(all=True)
        doctor = harness("doctor", DOCKER_HOST=engine.address)
        assert engine.client.info()["ServerVersion"] in doctor.out, doctor
