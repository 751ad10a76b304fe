"""Run `guest/build_probe.py` on a wheel, a Python or an image, as a target of the Lab."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from harness import places
from harness.engine.backends import wine
from harness.engine.config.catalogue import Scenario
from harness.engine.config.credentials import is_secret
from harness.engine.config.options import DEFAULT_TIMEOUT, BackendChoice, Options, Request
from harness.engine.config.other_builds import AsIs, OtherBuild
from harness.engine.config.platforms import Platform
from harness.engine.config.scenario import Case, Need
from harness.engine.planning.jobs import GUEST_FOLDER
from harness.engine.planning.targets import Target
from harness.engine.results.records import Result
from harness.engine.running.observer import Observer
from harness.errors import Fault, Unavailable, UsageError
from harness.lab.lab import open_lab
from harness.outcomes import Outcome, Role
from harness.tools.check_build.answer import (
    SCHEMES,
    SWITCH,
    UNSET_SWITCH,
    BuildAnswer,
    BuildKind,
    Capability,
    Status,
    by_running,
    is_on,
)
from harness.tools.check_build.findings import Findings, judge, judge_bucket, read_findings

# The probe has folders of its own, and verbose logging would push its findings out of the log.
_NEVER_INHERITED = re.compile(r"TF_HARNESS_.*|TF_CPP_.*|PATH|PWD|TMPDIR|TE?MP")
_CREDENTIALS_AND_ROUTES = re.compile(
    r"(GOOGLE|GCS|GCE|CLOUDSDK|AWS|S3|HADOOP)_.*|.*_PROXY|.*_EMULATOR_HOST|HOME|USERPROFILE",
    re.IGNORECASE,
)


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

    def examine(self, target: str, kind: BuildKind, bucket: str | None = None) -> BuildAnswer:
        findings = self._beside_the_emulator({})
        if findings.value("installed") is False:
            raise UsageError(f"TensorFlow is not installed in {target}.")
        if findings.succeeded("import"):
            capabilities = {scheme: judge(findings, scheme) for scheme in SCHEMES}
        else:
            capabilities = dict.fromkeys(SCHEMES, self._unimportable(findings))
        if bucket:
            capabilities["bucket"] = self._read_bucket(bucket)
        stand_ins = ["wine"] if self.platform and wine.is_emulated(self.platform) else []
        if "gfile round trip" in findings.steps:
            stand_ins.append(Need.GCS_EMULATOR)
        switch = findings.value("switch")
        return BuildAnswer(
            target=target,
            kind=kind,
            capabilities=capabilities,
            build=findings.identity,
            plugins=findings.plugins,
            variables={SWITCH: switch} if is_on(switch) else {},
            emulation=tuple(stand_ins),
        )

    def _read_bucket(self, bucket: str) -> Capability:
        """As the user, outside any container, with their own credentials and network."""
        variables = {**self._shell(), **self.options.variables}
        if key := variables.get("GOOGLE_APPLICATION_CREDENTIALS"):
            variables["GOOGLE_APPLICATION_CREDENTIALS"] = os.path.abspath(key)
        row = self._observe(variables, bucket=bucket)
        return judge_bucket(read_findings(row), bucket)

    def _unimportable(self, findings: Findings) -> Capability:
        failure = f"`import tensorflow` fails: {findings.failure('import')}"
        switch = findings.value("switch")
        if is_on(switch) and self._beside_the_emulator({SWITCH: "0"}).succeeded("import"):
            without = f"it succeeds without {SWITCH}={switch}"
            return by_running(Status.NO, UNSET_SWITCH, failure, without)
        fix = "Mend the import first. --static reads the build without running it."
        return by_running(Status.UNKNOWN, fix, failure)

    def _beside_the_emulator(self, changed: Mapping[str, str]) -> Findings:
        """With no credentials and no network. A build that cannot be led to it runs without."""
        variables = {**self._inherited(), **self.options.variables, **changed}
        row = self._observe(variables, needs=(Need.GCS_EMULATOR,))
        if row.outcome is Outcome.SKIP:
            return replace(_findings_in(self._observe(variables)), no_round_trip=row.reason)
        return _findings_in(row)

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
        with open_lab(request, _Notes(self.notify), target, is_stored=False) as lab:
            (seen,) = lab.observe(lab.columns(self.build))
        return seen.rows[target.name]


def _findings_in(row: Result) -> Findings:
    """A probe that did not start says nothing of the build."""
    if row.outcome is Outcome.SKIP:
        raise Unavailable(row.reason)
    findings = read_findings(row)
    if not findings.steps:
        raise Fault(row.reason or findings.ending)
    return findings
