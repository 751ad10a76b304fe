"""`clean`: free this machine's disk of what the harness keeps there."""

import contextlib
from collections.abc import Callable

from harness import places
from harness.engine.backends.docker import Docker
from harness.engine.environments import cache, scratch
from harness.errors import Fault
from harness.files import GIGABYTE


def clean(say: Callable[[str], None], *, everything: bool) -> None:
    before = cache.size()
    scratch.sweep()
    in_use = cache.remove_environments()
    is_idle = cache.remove_downloads(everything=everything)
    with contextlib.suppress(Fault):  # No engine, so nothing of ours in one.
        docker = Docker(say)
        docker.sweep()
        if everything and is_idle:
            docker.images.remove_built()
    say(f"Freed {max(before - cache.size(), 0) / GIGABYTE:.1f} GB in {places.cache()}.")
    if not is_idle:
        say(f"A run is under way, so the downloads and its environments ({in_use}) were kept.")
