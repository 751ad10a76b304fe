"""Container engines on made-up machines. The engine of this machine is never used."""

import contextlib
import os
import resource
from dataclasses import dataclass
from pathlib import Path

import docker

from harness.engine.config.platforms import Platform
from harness.engine.environments import conda
from tests.folders import write
from tests.integration.hosts.machines import (
    Machine,
    debian,
    kept,
    mmdebstrap,
    output,
    running_machine,
)

ENGINE_GROUP = 4200
_BASE_SUITE = "bookworm"
_SOCKET = "engine.sock"
_REGISTRY = "127.0.0.1:5000"
_REGISTRY_SETTINGS = f"""
version: 0.1
storage: {{filesystem: {{rootdirectory: /disk/registry}}}}
http: {{addr: "{_REGISTRY}"}}
"""


@dataclass(frozen=True)
class Engine:
    machine: Machine
    address: str
    """Its DOCKER_HOST."""
    client: docker.DockerClient


@contextlib.contextmanager
def running_docker(shared=()):
    """Docker 28 or later, which keeps its images in containerd's store."""
    system = debian("forky", "docker.io", "docker-registry")
    cgroup = f"tf-harness-test-{os.getpid()}"
    with _removing_cgroup(cgroup), running_machine(system, shared) as machine:
        machine.serve(
            *machine.inside(),
            "dockerd",
            f"--host=unix:///disk/{_SOCKET}",
            f"--group={ENGINE_GROUP}",
            "--data-root=/disk/docker",
            "--feature=containerd-snapshotter=true",
            f"--cgroup-parent=/{cgroup}",
            *("--bridge=none", "--iptables=false", "--ip6tables=false", "--ip-forward=false"),
            until="API listen on",
        )
        with _connected(machine) as engine:
            yield engine


@contextlib.contextmanager
def running_podman(shared):
    """conda-forge's Podman, as a service with Docker's API."""
    platform = Platform.LINUX_X86_64
    specs = ["podman >=5"]
    prefix = kept(
        "podman",
        specs,
        lambda to: conda.install(conda.solve("3.11", specs, platform), platform, to),
    )
    with (
        _removing_cgroup("libpod_parent"),
        running_machine(debian("trixie"), [*shared, prefix]) as machine,
    ):
        output(*machine.inside(), "ln", "--symbolic", prefix / "etc/containers", "/etc/containers")
        write(machine.disk, {"containers.conf": _podman_settings()})
        machine.serve(
            *machine.inside(
                PATH=f"{prefix}/bin:/usr/sbin:/usr/bin", CONTAINERS_CONF="/disk/containers.conf"
            ),
            *("podman", "--root=/disk/podman", "--cgroup-manager=cgroupfs", "--log-level=info"),
            *("system", "service", "--time=0", f"unix:///disk/{_SOCKET}"),
            until="API service listening",
        )
        with _connected(machine) as engine:
            yield engine


def publish_base(engine):
    """Put a Debian base in a registry on the engine's loopback, and nowhere else.

    Gives its reference, with the digest, and the registry's log.
    """
    machine, client = engine.machine, engine.client
    write(machine.disk, {"registry.yml": _REGISTRY_SETTINGS})
    serve = ["docker-registry", "serve", "/disk/registry.yml"]
    log = machine.serve(*machine.inside(), *serve, until="listening on")
    folder = kept(
        "base",
        _BASE_SUITE,
        lambda to: mmdebstrap(_BASE_SUITE, to / "base.tar", "--variant=minbase"),
    )
    name = f"{_REGISTRY}/debian"
    client.api.import_image_from_file(str(folder / "base.tar"), name, "latest")
    pushed = list(client.images.push(name, "latest", stream=True, decode=True))
    assert not any("error" in line for line in pushed), pushed
    (reference,) = client.images.get(name).attrs["RepoDigests"]
    client.images.remove(name)
    assert not client.images.list(all=True)
    return reference, log


def _podman_settings():
    """Its own limits are above what root may ask for in a sandbox."""
    kinds = {"nofile": resource.RLIMIT_NOFILE, "nproc": resource.RLIMIT_NPROC}
    limits = [f"{name}={resource.getrlimit(kind)[1]}" for name, kind in kinds.items()]
    return f"[containers]\ndefault_ulimits = {limits}\n"


@contextlib.contextmanager
def _connected(machine):
    address = f"unix://{machine.disk / _SOCKET}"
    with contextlib.closing(docker.DockerClient(address, timeout=600)) as client:
        yield Engine(machine, address, client)


@contextlib.contextmanager
def _removing_cgroup(name):
    """Control groups are the one thing that a made-up machine leaves on ours."""

    def found():
        top = Path("/sys/fs/cgroup")
        return {*top.glob(f"{name}/**/"), *top.glob(f"*/{name}/**/")}

    before = found()
    try:
        yield
    finally:
        for group in sorted(found() - before, reverse=True):
            with contextlib.suppress(OSError):
                group.rmdir()
