"""`tf-harness clean`."""

import contextlib
from typing import Annotated

from harness.cli.flags import switch
from harness.errors import Fault


def command(
    everything: Annotated[
        bool, switch("--all", "Also remove cached locks, images and Bazel's caches.")
    ] = False,
) -> None:
    """Free the cache's disk space. Stored results, and what a live run uses, are kept."""
    from harness import places
    from harness.backends.docker import Docker
    from harness.environments import scratch, space
    from harness.files import GIGABYTE

    before = space.size()
    scratch.sweep()
    in_use = space.remove_environments()
    is_idle = space.remove_downloads(everything=everything)
    with contextlib.suppress(Fault):  # No engine, so nothing of ours in one.
        docker = Docker(print)
        docker.sweep()
        if everything and is_idle:
            docker.images.remove_built()
    print(f"Freed {max(before - space.size(), 0) / GIGABYTE:.1f} GB in {places.cache()}.")
    if not is_idle:
        print(f"A run is under way, so the downloads and its environments ({in_use}) were kept.")
