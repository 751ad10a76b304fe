"""The answer that running gives: `guest/build_probe.py` on a wheel, a Python or an image."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from harness import logs, places
from harness.engine.backends import wine
from harness.engine.config.catalogue import Scenario
from harness.engine.config.credentials import is_secret
from harness.engine.config.options import DEFAULT_TIMEOUT, BackendChoice, Options, Request
from harness.engine.config.platforms import Platform, parse_platform
from harness.engine.config.releases import AsIs, OtherBuild
from harness.engine.config.scenario import Case, Need
from harness.engine.planning.jobs import GUEST_FOLDER
from harness.engine.planning.targets import Target
from harness.engine.results.record import Record
from harness.engine.results.records import Result
from harness.engine.running.observer import Observer
from harness.engine.running.session import UNSTORED
from harness.errors import Fault, Unavailable, UsageError
from harness.lab.lab import open_lab
from harness.outcomes import Cause, Outcome, Role
from harness.tools.check_build import answer
from harness.tools.check_build.answer import SWITCH, BuildAnswer, Capability, Status, by_running

# The probe has folders of its own, and verbose logging would push its findings out of the log.
_NEVER_INHERITED = re.compile(r"TF_HARNESS_.*|TF_CPP_.*|PATH|PWD|TMPDIR|TE?MP")
_CREDENTIALS_AND_ROUTES = re.compile(
    r"(GOOGLE|GCS|GCE|CLOUDSDK|AWS|S3|HADOOP)_.*|.*_PROXY|.*_EMULATOR_HOST|HOME|USERPROFILE",
    re.IGNORECASE,
)
_STEP = re.compile(r"^build-probe: (.*)$", re.MULTILINE)
_BINARY_UPLOADS = "Write binary files, such as checkpoints, to a local disk and upload them apart."
_NOT_NEEDED = "the built-in client has the scheme, so the plugin is not needed"
_WAYS = {"gfile": "tf.io.gfile", "operations": "the file operations"}
_UNREGISTERED = re.compile(r"File system scheme '?\w+'? not implemented")
# The clients' own refusals of a path with no bucket, or of a machine with no Hadoop.
_CLIENT_SPEAKS = re.compile(
    r"(GCS|S3) path|bucket name|libhdfs|hdfs\.dll|HADOOP_HDFS_HOME", re.IGNORECASE
)


class Step(Record, extra="forbid"):
    step: str
    limit: float = 0
    """The seconds after which the probe ends itself."""
    done: bool = False
    value: Any = None
    error: str | None = None
    message: str = ""

    @property
    def missing_scheme(self) -> str | None:
        """TensorFlow's words for a scheme that is not registered."""
        said = _UNREGISTERED.search(self.message)
        return said[0] if said and self.error == "UnimplementedError" else None

    @property
    def reached_client(self) -> bool:
        return bool(_CLIENT_SPEAKS.search(self.message)) and not self.missing_scheme


@dataclass(frozen=True)
class Findings:
    steps: dict[str, Step]
    ending: str
    """Why the process stopped, for a step that it left unfinished."""
    no_round_trip: str | None = None
    """Why the emulator was not provided."""

    def __getitem__(self, name: str) -> Step:
        """One that was not reached is not done."""
        return self.steps.get(name) or Step(step=name)

    def succeeded(self, name: str) -> bool:
        return self[name].done and not self[name].error

    def failure(self, name: str) -> str:
        step = self.steps.get(name)
        if step is None:
            return f"it was not reached: {self.ending}"
        return logs.one_line(f"{step.error}: {step.message}", 300) if step.done else self.ending

    @property
    def identity(self) -> answer.Identity:
        facts = dict(self["identity"].value or {})
        recorded = facts.pop("build_info", {})
        with contextlib.suppress(ValueError):
            facts["platform"] = parse_platform(facts.get("platform", ""))
        known = {name: str(value) for name, value in facts.items() if value}
        return answer.Identity(**known).with_cuda(recorded)

    @property
    def plugins(self) -> Iterator[answer.Plugin]:
        for module, version in (self["plugins"].value or {}).items():
            step = f"plugin {module}"
            loads = self.succeeded(step) if step in self.steps else None
            detail = self.failure(step) if loads is False else None
            if self[step].error == "AlreadyExistsError":
                detail = f"{detail} ({_NOT_NEEDED})"
            name = module.replace("_", "-")
            yield answer.Plugin(name=name, version=version, loads=loads, detail=detail)


class _ProbeTarget(Target):
    needs_health_check = False  # It imports TensorFlow itself, and says what went wrong.


@dataclass(frozen=True)
class _Notes(Observer):
    notify: Callable[[str], None]

    def note(self, text: str) -> None:
        self.notify(text)


@dataclass(frozen=True)
class Probe:
    build: OtherBuild
    options: Options
    notify: Callable[[str], None]
    platform: Platform | None = None
    """A wheel's. A Python or an image says which is its own."""

    def examine(self, target: str, kind: answer.BuildKind, bucket: str | None) -> BuildAnswer:
        findings = self._beside_the_emulator({})
        if findings["installed"].value is False:
            raise UsageError(f"TensorFlow is not installed in {target}.")
        if findings.succeeded("import"):
            capabilities = {scheme: judge(findings, scheme) for scheme in answer.SCHEMES}
        else:
            capabilities = dict.fromkeys(answer.SCHEMES, self._unimportable(findings))
        if bucket:
            capabilities["bucket"] = self._read_bucket(bucket)
        stand_ins = ["wine"] if self.platform and wine.is_emulated(self.platform) else []
        if "gfile round trip" in findings.steps:
            stand_ins.append(Need.GCS_EMULATOR)
        switch = findings["switch"].value
        return BuildAnswer(
            target=target,
            kind=kind,
            capabilities=capabilities,
            build=findings.identity,
            plugins=tuple(findings.plugins),
            variables={SWITCH: switch} if answer.is_on(switch) else {},
            emulation=tuple(stand_ins),
        )

    def _read_bucket(self, bucket: str) -> Capability:
        """As the user, outside any container, with their own credentials and network."""
        variables = {**self._shell(), **self.options.variables}
        if key := variables.get("GOOGLE_APPLICATION_CREDENTIALS"):
            variables["GOOGLE_APPLICATION_CREDENTIALS"] = os.path.abspath(key)
        findings = read_findings(self._observe(variables, bucket=bucket))
        step = findings["bucket"]
        if findings.succeeded("bucket"):
            return by_running(Status.YES, None, f"tf.io.gfile {step.value} {bucket}")
        refusals = ("NotFound", "PermissionDenied", "Unauthenticated", "Unimplemented")
        return by_running(
            Status.NO if (step.error or "").startswith(refusals) else Status.UNKNOWN,
            "Check the path, the network, and GOOGLE_APPLICATION_CREDENTIALS or your gcloud login.",
            f"{bucket} was not read: {findings.failure('bucket')}",
        )

    def _unimportable(self, findings: Findings) -> Capability:
        failure = f"`import tensorflow` fails: {findings.failure('import')}"
        switch = findings["switch"].value
        if answer.is_on(switch) and self._beside_the_emulator({SWITCH: "0"}).succeeded("import"):
            without = f"it succeeds without {SWITCH}={switch}"
            return by_running(Status.NO, answer.UNSET_SWITCH, failure, without)
        fix = "Mend the import first. --static reads the build without running it."
        return by_running(Status.UNKNOWN, fix, failure)

    def _beside_the_emulator(self, changed: Mapping[str, str]) -> Findings:
        """With no credentials and no network. A build that cannot be led to it runs without."""
        variables = {**self._inherited(), **self.options.variables, **changed}
        row = self._observe(variables, needs=(Need.GCS_EMULATOR,))
        no_round_trip = None
        if row.outcome is Outcome.SKIP:
            no_round_trip, row = row.reason, self._observe(variables)
        if row.outcome is Outcome.SKIP:
            raise Unavailable(row.reason)
        findings = read_findings(row)
        if not findings.steps:  # A probe that did not start says nothing of the build.
            raise Fault(findings.ending)
        return replace(findings, no_round_trip=no_round_trip)

    def _inherited(self) -> dict[str, str]:
        """A Python may need the shell's variables to find its packages and their libraries."""
        if not isinstance(self.build, AsIs):
            return {SWITCH: os.environ[SWITCH]} if SWITCH in os.environ else {}
        if self.build.image:
            return {}
        return {
            name: value
            for name, value in self._shell().items()
            if not (_CREDENTIALS_AND_ROUTES.fullmatch(name) or is_secret(name, value))
        }

    def _shell(self) -> dict[str, str]:
        shell = {k: v for k, v in os.environ.items() if not _NEVER_INHERITED.fullmatch(k)}
        if isinstance(self.build, AsIs) and (python := self.build.python):
            # What activating a conda environment would add. Its DLLs are found through PATH.
            folders = [python.parent, python.parent / "Library" / "bin", *os.get_exec_path()]
            shell["PATH"] = os.pathsep.join(map(str, folders))
        return shell

    def _observe(
        self, variables: Mapping[str, str], needs: tuple[Need, ...] = (), bucket: str = ""
    ) -> Result:
        timeout = self.options.timeout or DEFAULT_TIMEOUT
        backend = BackendChoice.LOCAL if bucket else self.options.backend
        if isinstance(self.build, AsIs):
            backend = BackendChoice.DOCKER if self.build.image else BackendChoice.LOCAL
        case = Case.model_construct(
            role=Role.CONTROL,
            summary="Which file systems does this build have?",
            script="build_probe.py",
            args=(str(timeout), bucket),
            env=dict(variables),
            needs=needs,
            timeout=timeout,
            fresh=True,
        )
        scenario = Scenario("check-build", GUEST_FOLDER, case.summary, {}, {"probe": case})
        request = Request(
            matrix=places.shipped("matrix.yaml"),  # One in the working folder has no say.
            axes={"platform": str(self.platform)} if self.platform else {},
            backend=backend,
            network=bool(bucket),
        )
        target = _ProbeTarget(scenario, "probe")
        with open_lab(request, _Notes(self.notify), target, store=UNSTORED) as lab:
            (seen,) = lab.observe(lab.columns(self.build))
        return seen.rows[target.name]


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
    steps = {way: findings[f"{way} {scheme}"] for way in _WAYS}
    registered = [way for way, step in steps.items() if step.reached_client]
    evidence = [_describe(findings, way, scheme) for way in _WAYS]
    proven, caveat = True, None
    if scheme == "gs" and registered:
        proven, trips = _round_trips(findings, registered)
        evidence += trips
    if scheme == "gs" and "every byte" in findings.steps and not findings.succeeded("every byte"):
        evidence.append(f"an upload with control bytes failed: {findings.failure('every byte')}")
        caveat = _BINARY_UPLOADS
    if not all(step.reached_client or step.missing_scheme for step in steps.values()):
        fix = "Mend the error in the evidence, and check again."
        return by_running(Status.UNKNOWN, fix, *evidence)
    if not registered:
        return by_running(Status.NO, _fix_for_missing(findings, scheme), *evidence)
    if len(registered) == 1:
        fix = answer.fix_for_partial(scheme, gfile_works=registered == ["gfile"])
        return by_running(Status.PARTIAL, f"{fix} {caveat or ''}".strip(), *evidence)
    if not proven:
        fix = "The client is there but did not work with the emulator. Try it with --bucket."
        return by_running(Status.UNKNOWN, fix, *evidence)
    return by_running(Status.YES, caveat, *evidence)


def _describe(findings: Findings, way: str, scheme: str) -> str:
    name = f"{way} {scheme}"
    if findings[name].reached_client:
        return f"{scheme}:// is registered for {_WAYS[way]}"
    if said := findings[name].missing_scheme:
        return f"{_WAYS[way]} raised UnimplementedError: {said}"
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
    for module in findings["plugins"].value or ():
        if findings[f"gfile {scheme} with {module}"].reached_client:
            return f"Import {module} first: it registers {scheme}://."
    if scheme == "gs" and answer.is_on(findings["switch"].value):
        return f"Unset {SWITCH}, which switches the built-in client off, and check again."
    return answer.fix_for_missing(scheme, windows="windows" in (findings.identity.platform or ""))
