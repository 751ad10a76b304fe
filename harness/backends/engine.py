"""Reach the Docker engine, and turn its failures into faults."""

import contextlib
from collections.abc import Iterator

import docker
import docker.errors
import requests
import urllib3

from harness.errors import Fault

LABEL = "tf-harness"
ENGINE_ERRORS = (
    docker.errors.DockerException,
    requests.RequestException,
    urllib3.exceptions.HTTPError,
    OSError,
)


def connect() -> docker.DockerClient:
    try:
        client = docker.from_env(timeout=10, max_pool_size=64)
    except ENGINE_ERRORS as error:
        denied = "Permission denied" in str(error)
        why = "this user may not use the Docker engine" if denied else "no Docker engine answers"
        raise Fault(why) from error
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
