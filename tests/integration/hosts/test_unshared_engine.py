"""An engine that sees none of the client's files, as one on another machine does."""

import pytest

from tests.driver import harness, harness_json
from tests.folders import write
from tests.integration.hosts.cells import RELEASE, RUN, check_cells
from tests.integration.hosts.engines import publish_base, running_docker

pytestmark = pytest.mark.slow


def test_cells_and_services_run_on_an_engine_that_shares_no_folder(home):
    write(home, {"project/rows": "mine", "data/rows": ""})
    with running_docker(shared=[]) as engine:
        base, _ = publish_base(engine)
        variables = {
            "DOCKER_HOST": engine.address,
            "TF_HARNESS_BASE_IMAGE": base,
            "TF_HARNESS_NO_PULL": "",
        }
        check_cells(harness_json(*RUN, **variables))
        volumes = {each.name for each in engine.client.volumes.list()}
        assert volumes

        run = ["run", "--project", "project", "--tf", RELEASE, "--backend", "docker"]
        copy = ["--artifacts", "out", "--", "cp", "rows", "copy"]
        done = harness_json(*run, *copy, cwd=home, **variables)
        assert done.only["outcome"] == "pass", done
        assert [file.read_text() for file in home.glob("out/**/copy")] == ["mine"]

        refused = harness(*run, "--data", "data", "--", "true", cwd=home, **variables)
        assert refused.code == 3 and "--data" in refused.err, refused

        assert not engine.client.containers.list(all=True)
        assert {each.name for each in engine.client.volumes.list()} == volumes
