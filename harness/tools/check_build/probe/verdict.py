"""Judge each file system from what the probe saw."""

import re
from enum import Enum, auto

from harness.engine.config.platforms import parse_platform
from harness.tools.check_build.answer import (
    SWITCH,
    Capability,
    Identity,
    Method,
    Plugin,
    Status,
    cuda_facts,
    fix_for_missing,
    fix_for_partial,
    is_on,
)
from harness.tools.check_build.probe.transcript import Transcript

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


def judge(transcript: Transcript, scheme: str) -> Capability:
    seen = {way: _seen(transcript, f"{way} {scheme}") for way in _WAYS}
    evidence = [_describe(transcript, way, scheme, seen[way]) for way in _WAYS]
    registered = [way for way in _WAYS if seen[way] is _Seen.REGISTERED]
    proven = True
    if scheme == "gs" and registered:
        proven, trips = _round_trips(transcript, registered)
        evidence += trips
    caveat = None
    if (
        scheme == "gs"
        and "every byte" in transcript.steps
        and not transcript.succeeded("every byte")
    ):
        evidence.append(f"an upload with control bytes failed: {transcript.failure('every byte')}")
        caveat = _BINARY_UPLOADS
    if _Seen.UNCLEAR in seen.values():
        return _run(Status.UNKNOWN, "Mend the error in the evidence, and check again.", evidence)
    if not registered:
        return _run(Status.NO, _fix_for_missing(transcript, scheme), evidence)
    if len(registered) == 1:
        fix = fix_for_partial(scheme, gfile_works=registered == ["gfile"])
        return _run(Status.PARTIAL, f"{fix} {caveat or ''}".strip(), evidence)
    if not proven:
        fix = "The client is there but did not work with the emulator. Try it with --bucket."
        return _run(Status.UNKNOWN, fix, evidence)
    return _run(Status.YES, caveat, evidence)


def judge_bucket(transcript: Transcript, bucket: str) -> Capability:
    if transcript.succeeded("bucket"):
        return _run(Status.YES, None, [f"tf.io.gfile {transcript.value('bucket')} {bucket}"])
    step = transcript.steps.get("bucket")
    refusals = ("NotFound", "PermissionDenied", "Unauthenticated", "Unimplemented")
    refused = step is not None and (step.error or "").startswith(refusals)
    return _run(
        Status.NO if refused else Status.UNKNOWN,
        "Check the path, the network, and GOOGLE_APPLICATION_CREDENTIALS or your gcloud login.",
        [f"{bucket} was not read: {transcript.failure('bucket')}"],
    )


def identity(transcript: Transcript) -> Identity:
    facts = dict(transcript.value("identity") or {})
    recorded = cuda_facts(facts.pop("build_info", {}))
    try:
        facts["platform"] = parse_platform(facts.get("platform", ""))
    except ValueError:
        facts["platform"] = facts.get("platform")
    return Identity(**{name: str(value) for name, value in facts.items() if value}).over(recorded)


def plugins(transcript: Transcript) -> tuple[Plugin, ...]:
    installed: dict[str, str | None] = transcript.value("plugins") or {}
    return tuple(_plugin(transcript, name, version) for name, version in installed.items())


def _plugin(transcript: Transcript, module: str, version: str | None) -> Plugin:
    name, step = module.replace("_", "-"), f"plugin {module}"
    if step not in transcript.steps:
        return Plugin(name=name, version=version)
    if transcript.succeeded(step):
        return Plugin(name=name, version=version, loads=True)
    detail = transcript.failure(step)
    if transcript.steps[step].error == "AlreadyExistsError":
        detail += " (the built-in client has the scheme, so the plugin is not needed)"
    return Plugin(name=name, version=version, loads=False, detail=detail)


def _seen(transcript: Transcript, name: str) -> _Seen:
    step = transcript.steps.get(name)
    if step is None or not step.done:
        return _Seen.UNCLEAR
    if step.error == "UnimplementedError" and _UNREGISTERED.search(step.message):
        return _Seen.MISSING
    return _Seen.REGISTERED if _CLIENT_SPEAKS.search(step.message) else _Seen.UNCLEAR


def _describe(transcript: Transcript, way: str, scheme: str, seen: _Seen) -> str:
    name = f"{way} {scheme}"
    if seen is _Seen.REGISTERED:
        return f"{scheme}:// is registered for {_WAYS[way]}"
    if seen is _Seen.MISSING and (said := _UNREGISTERED.search(transcript.steps[name].message)):
        return f"{_WAYS[way]} raised UnimplementedError: {said[0]}"
    return f"asking {_WAYS[way]} about {scheme}:// gave no answer: {transcript.failure(name)}"


def _round_trips(transcript: Transcript, ways: list[str]) -> tuple[bool, list[str]]:
    """Whether nothing speaks against the client, and what was seen."""
    if transcript.no_round_trip:
        return True, [f"no round trip was tried: {transcript.no_round_trip}"]
    steps = {f"{way} round trip": f"a round trip to the emulator by {_WAYS[way]}" for way in ways}
    return all(map(transcript.succeeded, steps)), [
        f"{trip} gave the same bytes back"
        if transcript.succeeded(step)
        else f"{trip} failed: {transcript.failure(step)}"
        for step, trip in steps.items()
    ]


def _fix_for_missing(transcript: Transcript, scheme: str) -> str:
    lead = f"gfile {scheme} with "
    for name in transcript.steps:
        if name.startswith(lead) and _seen(transcript, name) is _Seen.REGISTERED:
            return f"Import {name.removeprefix(lead)} first: it registers {scheme}://."
    fix = fix_for_missing(scheme, windows="windows" in (identity(transcript).platform or ""))
    if scheme == "gs" and is_on(transcript.value("switch")):
        return f"Unset {SWITCH}, which switches the built-in client off, and check again."
    return fix


def _run(status: Status, fix: str | None, evidence: list[str]) -> Capability:
    return Capability(status=status, method=Method.RUN, evidence=tuple(evidence), advice=fix)
