"""Run the probe in a container of the user's image, with no network."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import docker
import docker.errors

from harness.backends.containers import LOW_PORTS, ContainerGuest, create_container
from harness.backends.engine import asking_engine
from harness.backends.protocol import GUEST
from harness.builds.probe import session
from harness.builds.probe.transcript import Transcript
from harness.errors import UsageError

_INPUTS = "/tf-harness"
_STARTER = Path(__file__).with_name("in_image.sh")


def ensure_image(client: docker.DockerClient, image: str) -> None:
    with asking_engine(f"get {image}"):
        try:
            client.images.get(image)
        except docker.errors.ImageNotFound:
            if os.environ.get("TF_HARNESS_NO_PULL"):
                raise UsageError(
                    f"The image {image} is absent, and TF_HARNESS_NO_PULL is set."
                ) from None
            client.images.pull(image)


def probe_image(
    client: docker.DockerClient, image: str, timeout: float, variables: Mapping[str, str]
) -> Transcript:
    obstacle = None
    if sys.platform != "linux":
        obstacle = "only a Linux host can hand the emulator to a container"
    with session.open_inputs(emulator=not obstacle) as (inputs, provision):
        mounts = {_INPUTS: inputs}
        mounts |= {target: inputs / name for target, name in provision.overlays.items()}
        entry = ["-S", "-m", GUEST, "entry", *session.relay_options(provision)]
        container = create_container(
            client,
            image,
            [_STARTER.read_text("utf-8"), "sh", f"{GUEST}/{session.PROBE}", *entry],
            read_only=mounts,
            entrypoint=["/bin/sh", "-c"],
            working_dir=_INPUTS,
            environment={**variables, **session.variables_for(provision, _INPUTS)},
            sysctls=LOW_PORTS,
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,
        )
        return session.listen(ContainerGuest(container), timeout, provision, obstacle)
