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
_REFUSALS = {
    "Permission denied": "this user may not use the Docker engine",
    "CERTIFICATE_VERIFY_FAILED": "the Docker engine's certificate is not trusted; "
    "REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE, if set, are used in place of its ca.pem",
    "paramiko": "an engine behind SSH needs the package paramiko",
}


def connect() -> docker.DockerClient:
    try:
        client = docker.from_env(timeout=10, max_pool_size=64)
    except ENGINE_ERRORS as error:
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
