"""Run the probe in a container of the user's image, with no network."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.engine.backends.containers import LOW_PORTS, ContainerGuest, create_container
from harness.engine.backends.docker import Docker
from harness.engine.backends.images import find_image, may_pull, pull
from harness.engine.backends.protocol import GUEST
from harness.engine.environments.archives import packed
from harness.errors import UsageError
from harness.tools.check_build.probe import session
from harness.tools.check_build.probe.transcript import Transcript

_INPUTS = "/tf-harness"
_STARTER = Path(__file__).with_name("in_image.sh")


def ensure_image(engine: Docker, image: str) -> None:
    if find_image(engine.client, image):
        return
    if not may_pull():
        raise UsageError(f"The image {image} is absent, and TF_HARNESS_NO_PULL is set.")
    pull(engine.client, image)


def probe_image(
    engine: Docker, image: str, timeout: float, variables: Mapping[str, str]
) -> Transcript:
    obstacle = None
    if engine.keeps_environments():
        obstacle = f"on this engine it takes `tf-harness run gs-scheme --tf docker:{image}`"
    with session.open_inputs(emulator=not obstacle) as (inputs, provision):
        overlays = {target: inputs / name for target, name in provision.overlays.items()}
        given: dict[str, Any] = {"read_only": {_INPUTS: inputs, **overlays}}
        if obstacle:
            given = {"read_only": {}, "files": ("/", packed({_INPUTS: inputs}, inputs.parent))}
        entry = ["-S", "-m", GUEST, "entry", *session.relay_options(provision)]
        container = create_container(
            engine.client,
            image,
            [_STARTER.read_text("utf-8"), "sh", f"{GUEST}/{session.PROBE}", *entry],
            **given,
            entrypoint=["/bin/sh", "-c"],
            working_dir=_INPUTS,
            environment={**variables, **session.variables_for(provision, _INPUTS)},
            sysctls=LOW_PORTS,
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,
        )
        return session.listen(ContainerGuest(container), timeout, provision, obstacle)
