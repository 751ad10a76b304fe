"""The answer that running gives, wherever the probe runs."""

from collections.abc import Callable, Mapping

from harness.errors import UsageError
from harness.tools.check_build.answer import (
    SCHEMES,
    SWITCH,
    UNSET_SWITCH,
    BuildAnswer,
    BuildKind,
    Capability,
    Method,
    Status,
    by_running,
    is_on,
)
from harness.tools.check_build.probe import verdict
from harness.tools.check_build.probe.transcript import Transcript

Probe = Callable[[Mapping[str, str]], Transcript]
"""Runs the probe once, with these variables set."""


def run_probe(
    probe: Probe, target: str, kind: BuildKind, variables: Mapping[str, str]
) -> BuildAnswer:
    transcript = probe(variables)
    if "installed" not in transcript.steps:
        raise UsageError(f"{target} does not run as a Python from 3.6 on: {transcript.ending}.")
    if transcript.value("installed") is False:
        raise UsageError(f"TensorFlow is not installed in {target}.")
    switch = transcript.value("switch")
    if transcript.succeeded("import"):
        capabilities = {scheme: verdict.judge(transcript, scheme) for scheme in SCHEMES}
    else:
        capabilities = _unimportable(transcript, probe, variables)
    return BuildAnswer(
        target=target,
        kind=kind,
        capabilities=capabilities,
        build=verdict.identity(transcript),
        plugins=verdict.plugins(transcript),
        variables={SWITCH: switch} if is_on(switch) else {},
        emulation=("gcs-emulator",) * ("gfile round trip" in transcript.steps),
    )


def _unimportable(
    transcript: Transcript, probe: Probe, variables: Mapping[str, str]
) -> dict[str, Capability]:
    failure = f"`import tensorflow` fails: {transcript.failure('import')}"
    switch = transcript.value("switch")
    if is_on(switch) and probe({**variables, SWITCH: "0"}).succeeded("import"):
        blamed = Capability(
            status=Status.NO,
            method=Method.RUN,
            evidence=(failure, f"it succeeds without {SWITCH}={switch}"),
            advice=UNSET_SWITCH,
        )
        return dict.fromkeys(SCHEMES, blamed)
    fix = "Mend the import first. --static reads the build without running it."
    return dict.fromkeys(SCHEMES, by_running(Status.UNKNOWN, fix, failure))
