"""What is known of a build, and how. As JSON this is the public format of `check-build`."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Self

from harness.engine.results.record import Record
from harness.errors import Exit

FORMAT = 1
SCHEMES = ("gs", "s3", "hdfs")
SWITCH = "TF_USE_MODULAR_FILESYSTEM"
"""The variable with which TensorFlow leaves its own file system clients unregistered."""


class Status(StrEnum):
    YES = "yes"
    NO = "no"
    PARTIAL = "partial"
    UNKNOWN = "unknown"


class Method(StrEnum):
    READ = "read"
    RUN = "run"


class BuildKind(StrEnum):
    WHEEL = "wheel"
    ENVIRONMENT = "environment"
    IMAGE = "image"
    SOURCE = "source"
    LIBRARY = "library"


class Capability(Record):
    status: Status
    method: Method
    evidence: tuple[str, ...]
    advice: str | None = None
    read: Status | None = None
    """What reading alone came to, where the build, or Bazel, was run as well."""


class Identity(Record):
    """None means that it was not found out."""

    version: str | None = None
    git_revision: str | None = None
    compiler: str | None = None
    platform: str | None = None
    python: str | None = None
    cuda_build: bool | None = None
    cuda: str | None = None
    cudnn: str | None = None
    compute_capabilities: tuple[str, ...] | None = None

    def over(self, other: "Identity") -> "Identity":
        return other.model_copy(update=self.model_dump(exclude_none=True))


class Plugin(Record):
    name: str
    version: str | None = None
    loads: bool | None = None
    """None when it was not tried."""
    detail: str | None = None


class Answer(Record):
    format: int = FORMAT
    target: str
    kind: BuildKind
    capabilities: dict[str, Capability]
    build: Identity = Identity()
    plugins: tuple[Plugin, ...] = ()
    variables: dict[str, str | None] = {}
    """Those that switch this build's client off, with the value that each has."""
    emulation: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> Self:
        return self.model_copy(update={"notes": (*self.notes, *notes)})

    def masked(self, mask: Callable[[str], str]) -> Self:
        """Evidence quotes what the build printed."""
        capabilities = {
            scheme: each.model_copy(update={"evidence": tuple(map(mask, each.evidence))})
            for scheme, each in self.capabilities.items()
        }
        return self.model_copy(update={"capabilities": capabilities})

    def exit_code(self, required: Iterable[str]) -> Exit:
        """A read of the user's bucket was asked for, so it is required too."""
        names = {*required, *self.capabilities.keys() & {"bucket"}}
        statuses = {self.capabilities[name].status for name in names}
        if statuses & {Status.NO, Status.PARTIAL}:
            return Exit.SURPRISE
        if Status.UNKNOWN in (statuses or {self.capabilities["gs"].status}):
            return Exit.NO_ANSWER
        return Exit.OK


def all_unknown(method: Method, reason: str, advice: str) -> dict[str, Capability]:
    unknown = Capability(status=Status.UNKNOWN, method=method, evidence=(reason,), advice=advice)
    return dict.fromkeys(SCHEMES, unknown)


def is_on(switch: str | None) -> bool:
    return (switch or "").lower() in ("1", "true")
