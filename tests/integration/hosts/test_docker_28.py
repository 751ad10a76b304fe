"""A current Docker with containerd's store, a real pull, and a user who is not root."""

import os

import pytest

from harness.engine.config.platforms import Platform
from harness.engine.environments.uv import Uv
from tests.folders import write
from tests.integration.hosts.cells import RELEASE, RUN, check_cells
from tests.integration.hosts.engines import ENGINE_GROUP, publish_base, running_docker
from tests.integration.hosts.installing import InstalledHarness, install_harness
from tests.integration.hosts.machines import output

pytestmark = pytest.mark.slow

USER = 4100
READS_DATA = "import os\nprint(os.getuid(), open(os.environ['TF_HARNESS_DATA'] + '/rows').read())"


def as_the_user(python, home, *groups, **variables):
    variables |= {"HOME": home, "PATH": os.defpath, "UV_DEFAULT_INDEX": Uv().index_urls[-1]}
    unset = [name for name in os.environ if name.startswith(("TF_HARNESS_", "XDG_", "TMPDIR"))]
    command = ["setpriv", f"--reuid={USER}", f"--regid={USER}"]
    command += [f"--groups={','.join(map(str, [USER, *groups]))}", "env", f"--chdir={home}"]
    command += [f"--unset={name}" for name in unset if name != "TF_HARNESS_CONDA_MIRROR"]
    command += [f"{name}={value}" for name, value in variables.items()]
    return InstalledHarness([*command, python], home)


def test_a_user_who_is_not_root_pulls_the_base_and_runs_cells(home):
    python = install_harness(Platform.LINUX_X86_64, home / "python")
    write(home, {"own/reads.py": READS_DATA, "data/rows": "mine"})
    (home / "data" / "rows").chmod(0o600)
    # Python's files are links into our cache, and stay root's.
    output("chown", USER, home)
    output("chown", "--recursive", USER, home / "own", home / "data")

    with running_docker(shared=[home]) as engine:
        described = engine.client.info()
        assert int(described["ServerVersion"].partition(".")[0]) >= 28
        assert "io.containerd.snapshotter" in str(described["DriverStatus"])
        base, registry_log = publish_base(engine)
        before = len(registry_log.read_text())
        variables = {"DOCKER_HOST": engine.address, "TF_HARNESS_BASE_IMAGE": base}

        refused = as_the_user(python, home, **variables)(*RUN)
        assert refused.code == 3 and "may not use the Docker engine" in refused.err, refused

        harness = as_the_user(python, home, ENGINE_GROUP, **variables)
        check_cells(harness.with_json(*RUN))
        assert "GET /v2/debian/blobs/sha256:" in registry_log.read_text()[before:]

        own = ["run", "own/reads.py", "--tf", RELEASE, "--backend", "docker", "--data", "data"]
        read = harness.with_json(*own)
        assert read.only["logs"][0]["log"] == f"{USER} mine\n", read

        assert not engine.client.containers.list(all=True)
        assert not engine.client.volumes.list(), "a shared folder needs no copy in a volume"
