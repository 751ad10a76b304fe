"""What a user asks of a source build, and how each value is read."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class BuildRequest:
    """What the user has set. None leaves it to the tree."""

    bazel: str | None = None
    python: str | None = None
    cuda: str | None = None
    cudnn: str | None = None
    compute_capabilities: str | None = None
    image: str | None = None
    flags: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    secrets: Collection[str] = ()
    """The names of those variables whose values were not typed, and are never shown."""
    distdir: Path | None = None
    out: Path = Path("dist")
    without_gs: bool = False
    offline: bool = False
    static: bool = False
    dry_run: bool = False


def parse_distdir(text: str) -> Path:
    folder = Path(os.path.expanduser(text)).resolve()
    if not (text and folder.is_dir()):
        raise ValueError(f"'{text}' is not a folder.")
    for file in sorted(folder.iterdir()):
        if file.is_symlink() and os.sep in os.readlink(file):
            raise ValueError(f"{file} is a link that the container cannot follow. Copy the file.")
    return folder


def parse_toolkit(text: str) -> str | None:
    """Unlike a matrix's CUDA, it may have a patch number: newer trees download by it."""
    value = text.strip().lower().removeprefix("v")
    if value not in ("none", "tested") and not re.fullmatch(r"\d{1,2}\.\d{1,2}(\.\d+)?", value):
        raise ValueError(f"'{text}' is not a CUDA version. Write none, tested, 10.2 or 12.5.1.")
    return None if value == "none" else value


def parse_cudnn(text: str) -> str:
    if not re.fullmatch(r"\d{1,2}(\.\d+){0,3}", text.strip()):
        raise ValueError(f"'{text}' is not a cuDNN version. Write it as 7.6.5.")
    return text.strip()


def parse_capabilities(text: str) -> str:
    listed = text.lower().replace(",", " ").split()
    if not listed or not all(re.fullmatch(r"\d+\.\d|(sm|compute)_\d+[a-z]?", c) for c in listed):
        raise ValueError(f"'{text}' is not a list like 6.1,7.5 or sm_80,compute_90.")
    return ",".join(listed)
