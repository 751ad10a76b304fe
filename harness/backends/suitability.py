"""Hold a GPU against a build: has the build code for it, and is its driver new enough?"""

from collections.abc import Sequence

from packaging.version import Version

from harness.backends import gpus
from harness.backends.gpus import Card
from harness.config.column import Recipe
from harness.config.platforms import Platform
from harness.config.releases import Exact
from harness.environments import cuda, kernels
from harness.errors import Unavailable


def why_unsuited(card: Card, recipe: Recipe) -> str | None:
    """What cannot be known beforehand is left to the health check."""
    held = kernels.kernels_of(recipe)
    what = f"{card.name} (compute capability {card.capability_text})"
    if held and not held.run_on(card.capability):
        if held.compile_for(card.capability):
            return (
                f"{recipe.version} has no machine code for the {what}, and each case would first "
                "compile its PTX, for up to 30 minutes"
            )
        return f"{recipe.version} cannot run on the {what}"
    if (needed := cuda.least_driver(recipe)) and card.cuda < needed:
        return "{} needs a driver for CUDA {}.{}, and this one ends at {}.{}".format(
            recipe.version, *needed, *card.cuda
        )
    return None


def suited_gpus(offered: Sequence[str], recipe: Recipe) -> list[str]:
    """Those of a backend's GPUs that can run the recipe. Raises Unavailable if none can."""
    if not offered:
        raise Unavailable("no GPU")
    known = {card.uuid: card for card in gpus.host_cards()}
    reasons = {uuid: why_unsuited(known[uuid], recipe) for uuid in offered if uuid in known}
    if suited := [uuid for uuid in offered if not reasons.get(uuid)]:
        return suited
    raise Unavailable(str(reasons[offered[0]]))


def suited_minors(card: Card, platform: Platform) -> list[Version]:
    minors = map(Version, kernels.published(platform))
    return [
        each for each in minors if not why_unsuited(card, Recipe(Exact(each), platform, "tested"))
    ]
