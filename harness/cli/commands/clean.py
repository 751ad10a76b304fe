"""`tf-harness clean`."""

from typing import Annotated

from harness.cli.flags import switch


def command(
    everything: Annotated[
        bool, switch("--all", "Also remove cached locks, images and Bazel's caches.")
    ] = False,
) -> None:
    """Free the cache's disk space. Stored results, and what a live run uses, are kept."""
    from harness.engine.sites.upkeep import clean

    clean(print, everything=everything)
