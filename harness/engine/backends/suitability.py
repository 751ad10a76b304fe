"""Hold a GPU against a build: its machine code, that of its cuDNN, and the driver that it needs."""

from collections.abc import Iterable, Sequence

from packaging.version import Version

from harness.engine.backends.gpus import Card
from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact
from harness.engine.environments import cuda, kernels
from harness.engine.environments.lock import Lock
from harness.errors import Unavailable


def why_unsuited(card: Card, recipe: Recipe, lock: Lock | None = None) -> str | None:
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
    if lock and not recipe.as_is and (cudnn := kernels.cudnn_in(lock)):
        package, version = cudnn
        if since := _dropped_since(card, version):
            return (
                f"{recipe.version} is locked with cuDNN {version}, which has no code for the "
                f"{what}. Try --with '{package}<{since}'"
            )
    return None


def suited_gpus(
    offered: Sequence[str], cards: Iterable[Card], recipe: Recipe, lock: Lock | None = None
) -> list[str]:
    """Those of the offered GPUs that can run the recipe. Raises Unavailable if none can."""
    if not offered:
        raise Unavailable("no GPU")
    reasons = {card.uuid: why_unsuited(card, recipe, lock) for card in cards}
    if suited := [uuid for uuid in offered if not reasons.get(uuid)]:
        return suited
    raise Unavailable(str(reasons[offered[0]]))


def suited_minors(card: Card, platform: Platform) -> list[Version]:
    """With the cuDNN that each is usually locked with."""
    return [
        Version(minor)
        for minor in kernels.published(platform)
        if not why_unsuited(card, Recipe(Exact(Version(minor)), platform, "tested"))
        and not _dropped_since(card, kernels.usual_cudnn(platform, minor))
    ]


def _dropped_since(card: Card, cudnn: str | None) -> Version | None:
    since = kernels.cudnn_without(card.capability)
    return since if since and cudnn and Version(cudnn) >= since else None
