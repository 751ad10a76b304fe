"""Tell what the user has named: a wheel, a library, an environment, an image or a tree."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness.engine.config.other_builds import prefix_of, python_in
from harness.errors import UsageError
from harness.tools.check_build.answer import BuildKind
from harness.tools.check_build.source.archive import is_source_archive
from harness.tools.check_build.source.layout import is_source_tree
from harness.tools.check_build.static.library import LIBRARY_NAME

_KINDS = (
    "Name a wheel, a library, a Python, an environment's folder, a source tree or its archive, or "
    "docker:IMAGE."
)


@dataclass(frozen=True)
class NamedBuild:
    kind: BuildKind
    name: str
    """The image, or the path of the wheel, the library, the Python, the tree or its archive."""

    @property
    def path(self) -> Path:
        """Links are kept: a virtual environment's Python is a link that leads out of it."""
        return Path(os.path.abspath(self.name))

    @property
    def prefix(self) -> Path:
        return prefix_of(self.path)


def find_target(text: str) -> NamedBuild:
    if text.startswith("docker:"):
        if not (image := text.removeprefix("docker:").removeprefix("//")):
            raise UsageError("Name the image, as in docker:tensorflow/tensorflow:2.16.1.")
        return NamedBuild(BuildKind.IMAGE, image)
    path = Path(os.path.expanduser(text))
    if text and path.is_dir():
        return _folder(path)
    if path.is_file():
        return _file(path)
    if program := shutil.which(text):
        return _file(Path(program))
    raise UsageError(f"'{text}' does not exist. {_KINDS}")


def _folder(folder: Path) -> NamedBuild:
    if is_source_tree(folder):
        return NamedBuild(BuildKind.SOURCE, str(folder))
    if python := python_in(folder):
        return NamedBuild(BuildKind.ENVIRONMENT, str(python))
    wheel = next(folder.glob("*.whl"), None)
    raise UsageError(
        f"{folder} is not a TensorFlow source tree (it has no tensorflow/ beside a WORKSPACE or "
        f".bazelrc), and holds no Python. {f'Did you mean {wheel}?' if wheel else _KINDS}"
    )


def _file(path: Path) -> NamedBuild:
    """Only what is named like a Python is ever run."""
    if is_source_archive(path):
        return NamedBuild(BuildKind.SOURCE, str(path))
    if LIBRARY_NAME.fullmatch(path.name):
        return NamedBuild(BuildKind.LIBRARY, str(path))
    if path.suffix.lower() in (".whl", ".zip"):
        return NamedBuild(BuildKind.WHEEL, str(path))
    if path.name.lower().startswith("python") and (
        os.access(path, os.X_OK) or path.suffix.lower() == ".exe"
    ):
        return NamedBuild(BuildKind.ENVIRONMENT, str(path))
    raise UsageError(f"{path} is neither a wheel nor a Python. {_KINDS}")
