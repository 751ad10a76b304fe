"""Pull an image, with the user's credentials where they can be had and without where not."""

import os

import docker
import docker.auth
import docker.errors
from docker.credentials.errors import StoreError

from harness.engine.backends.engine import asking_engine
from harness.errors import Fault


def find_image(client: docker.DockerClient, name: str) -> str | None:
    with asking_engine(f"look for {name}"):
        try:
            return str(client.images.get(name).id)
        except docker.errors.ImageNotFound:
            return None


def may_pull() -> bool:
    return not os.environ.get("TF_HARNESS_NO_PULL")


def pull(client: docker.DockerClient, name: str) -> None:
    if not may_pull():
        raise Fault(f"The image {name} is absent, and TF_HARNESS_NO_PULL is set")
    credentials, trouble = _credentials_for(name)
    with asking_engine(f"pull {name}{trouble}"):
        # A failure after the first byte is only a line of the progress.
        for line in client.api.pull(name, stream=True, decode=True, auth_config=credentials):
            if "error" in line:
                raise docker.errors.DockerException(line["error"])


def _credentials_for(name: str) -> tuple[dict[str, str], str]:
    """A public image needs none, so a helper that is absent or logged out is only worth a word."""
    try:
        registry = docker.auth.resolve_repository_name(name)[0]
        return dict(docker.auth.load_config().resolve_authconfig(registry) or {}), ""
    except (docker.errors.DockerException, StoreError, OSError, ValueError):
        return {}, " without the credentials of its configuration, which cannot be had"
