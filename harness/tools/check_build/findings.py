"""What the probe said, step by step, and what that means for each file system."""

import contextlib
import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from pydantic import ValidationError

from harness import logs
from harness.engine.config.platforms import parse_platform
from harness.engine.results.record import Record
from harness.engine.results.records import Result
from harness.outcomes import Cause
from harness.tools.check_build.answer import (
    SWITCH,
    Capability,
    Identity,
    Plugin,
    Status,
    by_running,
    cuda_facts,
    fix_for_missing,
    fix_for_partial,
    is_on,
)

_STEP = re.compile(r"^build-probe: (.*)$", re.MULTILINE)
_BINARY_UPLOADS = "Write binary files, such as checkpoints, to a local disk and upload them apart."
_WAYS = {"gfile": "tf.io.gfile", "operations": "the file operations"}
_UNREGISTERED = re.compile(r"File system scheme '?\w+'? not implemented")
# The clients' own refusals of a path with no bucket, or of a machine with no Hadoop.
_CLIENT_SPEAKS = re.compile(
    r"(GCS|S3) path|bucket name|libhdfs|hdfs\.dll|HADOOP_HDFS_HOME", re.IGNORECASE
)


class _Seen(Enum):
    REGISTERED = auto()
    MISSING = auto()
    UNCLEAR = auto()


class Step(Record, extra="forbid"):
    step: str
    limit: float = 0
    """The seconds after which the probe ends itself."""
    done: bool = False
    value: Any = None
    error: str | None = None
    message: str = ""


@dataclass(frozen=True)
class Findings:
    steps: dict[str, Step]
    ending: str
    """Why the process stopped, for a step that it left unfinished."""
    no_round_trip: str | None = None
    """Why the emulator was not provided."""

    def value(self, name: str) -> Any:
        return self.steps[name].value if name in self.steps else None

    def succeeded(self, name: str) -> bool:
        return name in self.steps and self.steps[name].done and not self.steps[name].error

    def failure(self, name: str) -> str:
        step = self.steps.get(name)
        if step is None:
            return f"it was not reached: {self.ending}"
        return logs.one_line(f"{step.error}: {step.message}", 300) if step.done else self.ending

    @property
    def identity(self) -> Identity:
        facts = dict(self.value("identity") or {})
        cuda = cuda_facts(facts.pop("build_info", {}))
        with contextlib.suppress(ValueError):
            facts["platform"] = parse_platform(facts.get("platform", ""))
        return Identity(**{name: str(value) for name, value in facts.items() if value}).over(cuda)

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        return tuple(_plugin(self, *each) for each in (self.value("plugins") or {}).items())


def read_findings(row: Result) -> Findings:
    log = row.logs[-1].log if row.logs else ""
    steps = {}
    for line in _STEP.findall(log):
        with contextlib.suppress(ValidationError):  # A crash can cut a line short.
            step = Step.model_validate_json(line)
            steps[step.step] = step
    limit = max((step.limit for step in steps.values()), default=0)
    return Findings(steps, row.reason or _ending(row, _STEP.sub("", log), limit))


def _ending(row: Result, printed: str, limit: float) -> str:
    """Python's own account of a hang or a crash comes first."""
    if re.search(r"^Timeout \(\d", printed, re.MULTILINE):
        return f"it ran past {limit:g} s"
    if row.cause is Cause.TIMEOUT:
        return f"it ran past {row.seconds:.0f} s"
    lines = printed.strip().splitlines()
    crash = next((line for line in lines if line.startswith("Fatal Python error")), None)
    said = logs.one_line(crash or " ".join(lines[-3:]), 300)
    stopped = f"Python was ended by {row.signal}" if row.signal else "Python stopped"
    return f"{stopped} ({said})" if said else f"{stopped} without a word"


def judge(findings: Findings, scheme: str) -> Capability:
    seen = {way: _seen(findings, f"{way} {scheme}") for way in _WAYS}
    evidence = [_describe(findings, way, scheme, seen[way]) for way in _WAYS]
    registered = [way for way in _WAYS if seen[way] is _Seen.REGISTERED]
    proven, caveat = True, None
    if scheme == "gs" and registered:
        proven, trips = _round_trips(findings, registered)
        evidence += trips
    if scheme == "gs" and "every byte" in findings.steps and not findings.succeeded("every byte"):
        evidence.append(f"an upload with control bytes failed: {findings.failure('every byte')}")
        caveat = _BINARY_UPLOADS
    if _Seen.UNCLEAR in seen.values():
        return by_running(
            Status.UNKNOWN, "Mend the error in the evidence, and check again.", *evidence
        )
    if not registered:
        return by_running(Status.NO, _fix_for_missing(findings, scheme), *evidence)
    if len(registered) == 1:
        fix = fix_for_partial(scheme, gfile_works=registered == ["gfile"])
        return by_running(Status.PARTIAL, f"{fix} {caveat or ''}".strip(), *evidence)
    if not proven:
        fix = "The client is there but did not work with the emulator. Try it with --bucket."
        return by_running(Status.UNKNOWN, fix, *evidence)
    return by_running(Status.YES, caveat, *evidence)


def judge_bucket(findings: Findings, bucket: str) -> Capability:
    if findings.succeeded("bucket"):
        return by_running(Status.YES, None, f"tf.io.gfile {findings.value('bucket')} {bucket}")
    step = findings.steps.get("bucket")
    refusals = ("NotFound", "PermissionDenied", "Unauthenticated", "Unimplemented")
    refused = step is not None and (step.error or "").startswith(refusals)
    return by_running(
        Status.NO if refused else Status.UNKNOWN,
        "Check the path, the network, and GOOGLE_APPLICATION_CREDENTIALS or your gcloud login.",
        f"{bucket} was not read: {findings.failure('bucket')}",
    )


def _plugin(findings: Findings, module: str, version: str | None) -> Plugin:
    name, step = module.replace("_", "-"), f"plugin {module}"
    if step not in findings.steps:
        return Plugin(name=name, version=version)
    if findings.succeeded(step):
        return Plugin(name=name, version=version, loads=True)
    detail = findings.failure(step)
    if findings.steps[step].error == "AlreadyExistsError":
        detail += " (the built-in client has the scheme, so the plugin is not needed)"
    return Plugin(name=name, version=version, loads=False, detail=detail)


def _seen(findings: Findings, name: str) -> _Seen:
    step = findings.steps.get(name)
    if step is None or not step.done:
        return _Seen.UNCLEAR
    if step.error == "UnimplementedError" and _UNREGISTERED.search(step.message):
        return _Seen.MISSING
    return _Seen.REGISTERED if _CLIENT_SPEAKS.search(step.message) else _Seen.UNCLEAR


def _describe(findings: Findings, way: str, scheme: str, seen: _Seen) -> str:
    name = f"{way} {scheme}"
    if seen is _Seen.REGISTERED:
        return f"{scheme}:// is registered for {_WAYS[way]}"
    if seen is _Seen.MISSING and (said := _UNREGISTERED.search(findings.steps[name].message)):
        return f"{_WAYS[way]} raised UnimplementedError: {said[0]}"
    return f"asking {_WAYS[way]} about {scheme}:// gave no answer: {findings.failure(name)}"


def _round_trips(findings: Findings, ways: list[str]) -> tuple[bool, list[str]]:
    """Whether nothing speaks against the client, and what was seen."""
    if findings.no_round_trip:
        return True, [f"no round trip was tried: {findings.no_round_trip}"]
    steps = {f"{way} round trip": f"a round trip to the emulator by {_WAYS[way]}" for way in ways}
    return all(map(findings.succeeded, steps)), [
        f"{trip} gave the same bytes back"
        if findings.succeeded(step)
        else f"{trip} failed: {findings.failure(step)}"
        for step, trip in steps.items()
    ]


def _fix_for_missing(findings: Findings, scheme: str) -> str:
    for module in findings.value("plugins") or ():
        if _seen(findings, f"gfile {scheme} with {module}") is _Seen.REGISTERED:
            return f"Import {module} first: it registers {scheme}://."
    if scheme == "gs" and is_on(findings.value("switch")):
        return f"Unset {SWITCH}, which switches the built-in client off, and check again."
    return fix_for_missing(scheme, windows="windows" in (findings.identity.platform or ""))
