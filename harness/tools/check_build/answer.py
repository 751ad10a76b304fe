"""What is known of a build, and how. As JSON this is the public format of `check-build`."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Self

from pydantic import Field

from harness.engine.results.record import Record
from harness.errors import Exit
from harness.render.answer import Answer
from harness.render.document import Document

FORMAT = 1
SCHEMES = ("gs", "s3", "hdfs")
SWITCH = "TF_USE_MODULAR_FILESYSTEM"
"""The variable with which TensorFlow leaves its own file system clients unregistered."""
UNSET_SWITCH = f"Unset {SWITCH}."

_OTHER_BUILD = "use a published Linux or macOS wheel, or a Windows one from 2.20"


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

    def over(self, read: "Capability") -> "Capability":
        """Running has the last word: code that cannot be shown to work is not a yes."""
        evidence = tuple(dict.fromkeys((*self.evidence, *read.evidence)))
        return self.model_copy(update={"evidence": evidence, "read": read.status})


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


class BuildAnswer(Answer):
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
    required: tuple[str, ...] = Field((), exclude=True)
    """The schemes of `--require`."""

    def noting(self, *notes: str) -> Self:
        return self.model_copy(update={"notes": (*self.notes, *notes)})

    def with_capabilities(self, changed: Mapping[str, Capability]) -> Self:
        return self.model_copy(update={"capabilities": {**self.capabilities, **changed}})

    def masked(self, mask: Callable[[str], str]) -> Self:
        """Evidence quotes what the build printed."""
        capabilities = {
            scheme: each.model_copy(update={"evidence": tuple(map(mask, each.evidence))})
            for scheme, each in self.capabilities.items()
        }
        return self.with_capabilities(capabilities)

    @property
    def exit_code(self) -> Exit:
        """A read of the user's bucket was asked for, so it is required too."""
        names = {*self.required, *self.capabilities.keys() & {"bucket"}}
        statuses = {self.capabilities[name].status for name in names}
        if statuses & {Status.NO, Status.PARTIAL}:
            return Exit.SURPRISE
        if Status.UNKNOWN in (statuses or {self.capabilities["gs"].status}):
            return Exit.NO_ANSWER
        return Exit.OK

    def document(self) -> Document:
        from harness.tools.check_build.document import document

        return document(self)


def by_reading(status: Status, fix: str | None, *evidence: str) -> Capability:
    return Capability(status=status, method=Method.READ, evidence=evidence, advice=fix)


def by_running(status: Status, fix: str | None, *evidence: str) -> Capability:
    return Capability(status=status, method=Method.RUN, evidence=evidence, advice=fix)


def is_on(switch: str | None) -> bool:
    return (switch or "").lower() in ("1", "true")


def fix_for_missing(scheme: str, *, windows: bool) -> str:
    if scheme != "gs":
        return f"Install tensorflow-io, and import tensorflow_io before opening {scheme}:// paths."
    if windows:
        return f"Copy the data to a local disk, or {_OTHER_BUILD}."
    return (
        "Rebuild without --config=nogcp and --define=no_gcp_support=true (a tree that asks about "
        "GCP needs --define=with_gcp_support=true); check-build on the source tree names the line "
        f"to change. Or {_OTHER_BUILD}."
    )


def fix_for_partial(scheme: str, *, gfile_works: bool = False) -> str:
    working = "tf.io.gfile" if gfile_works else "tf.io.read_file, tf.io.write_file and tf.data"
    return f"Open {scheme}:// paths only with {working}, or {_OTHER_BUILD}."


def cuda_facts(facts: Mapping[str, object]) -> Identity:
    """From `build_info`. Its names changed in 2.3, and older ones have no compute capabilities."""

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
