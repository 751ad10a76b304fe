"""Reach the Docker engine, and turn its failures into faults."""

import contextlib
import os
from collections.abc import Iterator

import docker
import docker.errors
import requests
import urllib3
from docker.context.config import get_current_context_name

from harness.errors import Fault

LABEL = "tf-harness"
ENGINE_ERRORS = (
    docker.errors.DockerException,
    requests.RequestException,
    urllib3.exceptions.HTTPError,
    OSError,
)
_REFUSALS = {
    "Permission denied": "this user may not use the Docker engine",
    "CERTIFICATE_VERIFY_FAILED": "the Docker engine's certificate is not trusted; "
    "REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE, if set, are used in place of its ca.pem",
    "corrupted meta file": "the file of the current Docker context is damaged",
    "paramiko": "an engine behind SSH needs the package paramiko",
}
_USUAL_SOCKET = r"\\.\pipe\docker_engine" if os.name == "nt" else "/var/run/docker.sock"
# Rootless Docker, Podman and Docker Desktop. Only DOCKER_HOST or a context leads the SDK to them.
_OTHER_SOCKETS = (
    "$XDG_RUNTIME_DIR/docker.sock",
    "$XDG_RUNTIME_DIR/podman/podman.sock",
    "/run/podman/podman.sock",
    "~/.docker/run/docker.sock",
    "~/.docker/desktop/docker.sock",
)


def sign_of_engine() -> str | None:
    """What shows that this machine is meant to have an engine, whether or not it answers."""
    if os.environ.get("DOCKER_HOST"):
        return "DOCKER_HOST is set"
    context = os.environ.get("DOCKER_CONTEXT") or get_current_context_name()
    if context and context != "default":
        return f"the Docker context is {context}"
    if os.path.lexists(_USUAL_SOCKET):  # A Docker Desktop that is stopped leaves only the link.
        return f"{_USUAL_SOCKET} exists"
    for socket in (os.path.expanduser(os.path.expandvars(each)) for each in _OTHER_SOCKETS):
        if os.path.lexists(socket):
            return f"DOCKER_HOST=unix://{socket} would name one"
    return None


def connect() -> docker.DockerClient:
    try:
        client = docker.from_env(timeout=10, max_pool_size=64)
    except Exception as error:  # For a damaged context the SDK raises a bare one.
        known = (why for words, why in _REFUSALS.items() if words in str(error))
        raise Fault(next(known, "no Docker engine answers")) from error
    client.api.timeout = 300
    # For a build the SDK asks every credential helper, and fails with any. Ours pull nothing.
    client.api._set_auth_headers = lambda headers: None  # type: ignore[attr-defined]
    return client


@contextlib.contextmanager
def asking_engine(to: str) -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        said = getattr(error, "explanation", None) or getattr(error, "msg", None) or error
        raise Fault(f"Docker could not {to}: {' '.join(str(said).split())[:500]}") from error
