"""Where things are in a TensorFlow source tree. They have moved between releases."""

from dataclasses import dataclass
from pathlib import Path

from harness.files import MEGABYTE, read_text

DECIDING_FUNCTION = "tf_additional_core_deps"
CONFIGURED = ".tf_configure.bazelrc"

_XLA = "third_party/xla"
_TSL = f"{_XLA}/third_party/tsl"
TOP_FILES = ("WORKSPACE", "WORKSPACE.bazel", "MODULE.bazel", ".bazelrc")
_VENDORED = {
    "org_tensorflow": "",
    **dict.fromkeys(("xla", "local_xla"), _XLA),
    **dict.fromkeys(("tsl", "local_tsl"), _TSL),
}
_PLATFORM_FOLDERS = (
    (_XLA, "xla/tsl"),
    (_TSL, "tsl"),
    ("", "tensorflow/tsl"),
    ("", "tensorflow/core"),
)


@dataclass(frozen=True)
class BazelPackage:
    """A Bazel package: its repository's folder in the tree, and its own within that."""

    repository: str
    path: str

    def file(self, name: str) -> Path:
        return Path(self.repository, self.path, name)

    def resolve(self, label: str) -> "tuple[BazelPackage, str] | None":
        """The package and name that a label written here means. None if it is not in the tree."""
        repository, absolute, rest = label.partition("//")
        if not absolute:
            return self, label.removeprefix(":")
        folder = _VENDORED.get(repository.lstrip("@")) if repository else self.repository
        path, _, name = rest.partition(":")
        return (
            None
            if folder is None
            else (BazelPackage(folder, path), name or path.rpartition("/")[2])
        )


CORE_PACKAGES = [BazelPackage("", f"tensorflow/core{path}") for path in ("", "/common_runtime")]


def build_configs() -> list[BazelPackage]:
    """The packages whose `build_config.bzl` has held the deciding function."""
    return [BazelPackage(root, f"{folder}/platform/default") for root, folder in _PLATFORM_FOLDERS]


def is_source_tree(folder: Path) -> bool:
    has_code = (folder / "tensorflow").is_dir() or (folder / _XLA).is_dir()
    return has_code and any((folder / name).is_file() for name in TOP_FILES)


def text_of(file: Path) -> str:
    """Empty for a file that this release does not have."""
    return read_text(file, 4 * MEGABYTE) if file.is_file() else ""
