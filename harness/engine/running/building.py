"""Build a project, or a dependency of it. A setup.py is a program, so it runs as a case does."""

import contextlib
import dataclasses
import re
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from harness import logs
from harness.engine.config.declarations.finding import build_system_of
from harness.engine.config.declarations.tables import BuildSystem
from harness.engine.config.markers import read_requirement
from harness.engine.config.options import Options
from harness.engine.environments import build_tools
from harness.engine.environments.uv import Uv
from harness.engine.judging.health import Health
from harness.engine.judging.judge import judge
from harness.engine.planning import installing
from harness.engine.planning.jobs import Job
from harness.engine.planning.snapshot import Snapshot
from harness.engine.running.observer import Observer
from harness.engine.sites.protocol import Site
from harness.errors import Fault, Unavailable

_ACTIVITY = "the project's build"
_COMPILING = re.compile(r"(?i)compiler|visual c|command '[^']*(cc|\+\+|clang|false)[^']*' failed")
# The copy has no .git, and each tool that would ask git takes its answer from one of these.
_VERSION_VARIABLES = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PBR_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
)


class ProjectBuilder:
    def __init__(self, site: Site, options: Options, uv: Uv, observer: Observer) -> None:
        self._site = site
        self._options = options
        self._uv = uv
        self._observer = observer
        self.missing: list[str] = []
        """What the projects that it has installed are without."""

    def installed(self, snapshot: Snapshot) -> Snapshot:
        """A project that cannot be built still runs from its folder."""
        if not (system := build_system_of(snapshot.source)):
            return snapshot
        self._observer.working(_ACTIVITY, "running")
        try:
            made = self._build(snapshot, ".", system, self._options.variables)
        except (Fault, Unavailable) as error:
            why = logs.one_line(str(error), 300).rstrip(".")
            self._observer.note(f"The project is not installed, since its build failed: {why}.")
            return dataclasses.replace(snapshot, unbuilt=why)
        finally:
            self._observer.working(_ACTIVITY, None)
        said = problem.read_text("utf-8") if (problem := made / "problem").is_file() else ""
        needs_compiler = _COMPILING.search(said) or installing.has_extensions(made / "wheel")
        if needs_compiler and not installing.has_extensions(snapshot.folder):
            self.missing.append("the project's compiled extensions; build them in its folder")
            snapshot = dataclasses.replace(snapshot, lacks_extensions=True)
        elif said:
            why = logs.one_line(said, 200).rstrip(".")
            self._observer.note(f"Only the project's metadata is installed: {why}.")
        elif needs_compiler:
            self._observer.note("The project's compiled extensions are not built for each release.")
        return installing.install(made / "wheel", snapshot)

    def wheel_files(self, snapshot: Snapshot, inside: str) -> Path:
        """Those of a dependency. One wheel serves every column, so nothing is compiled."""
        system = build_system_of(snapshot.folder / inside) or BuildSystem()
        try:
            made = self._build(snapshot, inside, system, {"CC": "false", "CXX": "false"})
            if (problem := made / "problem").is_file():
                raise Fault(problem.read_text("utf-8"))
        except Fault as fault:
            if _COMPILING.search(str(fault)):
                raise Fault("it has an extension to compile") from fault
            raise Fault(f"its build failed: {fault}") from fault
        return made / "wheel"

    def _build(
        self, snapshot: Snapshot, inside: str, system: BuildSystem, variables: Mapping[str, str]
    ) -> Path:
        """A backend may ask for more once it has seen the project, as for `setup_requires`."""
        job = Job(
            snapshot.folder,
            "build_project.py",
            args=(inside, system.build_backend, *system.backend_path),
            env={**dict.fromkeys(_VERSION_VARIABLES, _last_tag(snapshot.source)), **variables},
            script_is_ours=True,
            collects=True,
            links=snapshot.links,
            secrets=tuple(self._options.secrets.values()),
        )
        tools = _lines(system.requires)
        made, problem = self._attempt(job, tools)
        asked = made / "requires"
        more = _lines(asked.read_text("utf-8").splitlines() if asked.is_file() else ()) - tools
        if more:
            made, problem = self._attempt(job, tools | more)
        if problem or not any(made.glob("wheel/*.dist-info/METADATA")):
            raise Fault(problem or "it left no metadata")
        return made

    def _attempt(self, job: Job, tools: Collection[str]) -> tuple[Path, str | None]:
        site = self._site
        placement = site.place(build_tools.tools_column(site.platform, tools))
        site.prepare(placement)
        site.install(placement, build_tools.lock_tools(placement.column, self._uv))
        if (seat := site.take_seat(placement)) is None:
            raise Fault("no machine is free for it")
        try:
            (seen,) = site.run(placement, seat, [job], fork=False)
        finally:
            site.leave(seat)
            site.release(placement)
        verdict = judge(seen, {}, Health(), any_warning=False)
        problem = None if verdict.outcome.has_ended_well else verdict.message or verdict.reason
        if seen.artifacts is None:
            raise Fault(problem or "it left nothing")
        return seen.artifacts, problem


def _lines(requirements: Collection[str]) -> set[str]:
    try:
        parsed = [read_requirement(line) for line in requirements]
    except ValueError as error:
        raise Fault(f"a tool that it asks for is no requirement: {error}") from error
    if elsewhere := [each.name for each in parsed if each.url]:
        raise Fault(f"it needs {elsewhere[0]} from a URL or a path")
    return set(map(str, parsed))


def _last_tag(folder: Path) -> str:
    with contextlib.suppress(OSError):
        describe = ["git", "describe", "--tags", "--abbrev=0"]
        tag = subprocess.run(describe, cwd=folder, capture_output=True).stdout
        if version := re.search(rb"\d+(\.\d+)+", tag):
            return version[0].decode()
    return "0.0.0"
