"""Read the CUDA facts that a build records in its `build_info` module."""

from collections.abc import Mapping

from harness.tools.check_build.answer import Identity


def from_build_info(facts: Mapping[str, object]) -> Identity:
    """The names changed in 2.3, and older builds record no compute capabilities."""

    def text(name: str) -> str | None:
        value = facts.get(name) or facts.get(f"{name}_number")
        return str(value) if value else None

    is_cuda = facts.get("is_cuda_build")
    if not is_cuda:
        return Identity(cuda_build=None if is_cuda is None else False)
    listed = facts.get("cuda_compute_capabilities")
    return Identity(
        cuda_build=True,
        cuda=text("cuda_version"),
        cudnn=text("cudnn_version"),
        compute_capabilities=tuple(map(str, listed)) if isinstance(listed, list | tuple) else None,
    )
