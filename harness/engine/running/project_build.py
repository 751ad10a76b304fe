"""Build a project, or a dependency of it. A setup.py is a program, so it runs as a case does."""

import contextlib
import dataclasses
import datetime
import hashlib
import os
import re
import subprocess
from collections.abc import Collection, Iterator, Mapping
from importlib.metadata import PathDistribution
from pathlib import Path, PurePosixPath

from packaging.version import Version
from pydantic import ValidationError

from harness import logs, places
from harness.engine.config.column import Column
from harness.engine.config.declarations.project_files import build_system_of
from harness.engine.config.declarations.tables import BuildSystem
from harness.engine.config.markers import read_requirement
from harness.engine.config.options import Options
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact
from harness.engine.environments.lock import Lock, LockRequest
from harness.engine.environments.pythons import console_script
from harness.engine.environments.resolver import PipCompile
from harness.engine.environments.uv import Uv
from harness.engine.judging.judge import Health, judge
from harness.engine.planning.jobs import Job
from harness.engine.planning.snapshot import Snapshot
from harness.engine.running.observer import Observer
from harness.engine.sites.protocol import Site
from harness.errors import Fault, Unavailable
from harness.files import write_text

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

TOOLS_PYTHON = "3.11"
"""The last with `distutils` and `imp`, which older setup.py files import."""
_WITH_PKG_RESOURCES = "setuptools<80"

SITE = ".tf-harness-site"
"""In the copy. The guest moves it out of the project's folder, and puts it on the paths."""

_COMPILED = (".so", ".pyd", ".dylib")
_ROOTS = ("", "src")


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
        needs_compiler = _COMPILING.search(said) or has_extensions(made / "wheel")
        if needs_compiler and not has_extensions(snapshot.folder):
            self.missing.append("the project's compiled extensions; build them in its folder")
            snapshot = dataclasses.replace(snapshot, lacks_extensions=True)
        elif said:
            why = logs.one_line(said, 200).rstrip(".")
            self._observer.note(f"Only the project's metadata is installed: {why}.")
        elif needs_compiler:
            self._observer.note("The project's compiled extensions are not built for each release.")
        return _add_to_copy(made / "wheel", snapshot)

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
        placement = site.place(tools_column(site.platform, tools))
        site.prepare(placement)
        site.install(placement, lock_tools(placement.column, self._uv))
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


def tools_column(platform: Platform, requirements: Collection[str]) -> Column:
    """The small environment in which a build backend runs. It has no TensorFlow."""
    tools = tuple(sorted(requirements))
    return Column(Exact(Version("0.0.0")), platform, python=TOOLS_PYTHON, requirements=tools)


def lock_tools(column: Column, uv: Uv) -> Lock:
    """The newest versions on the day of first use. They are kept, so later runs need no network."""
    name = hashlib.sha256(column.name.encode()).hexdigest()[:16]
    file = places.cache() / "locks" / f"build-tools-{name}.json"
    try:
        return Lock.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        lock = _resolve_tools(column, uv)
    write_text(file, lock.text())
    return lock


def _resolve_tools(column: Column, uv: Uv) -> Lock:
    from harness.engine.environments import conda  # Loads rattler, which a warm run never needs.

    interpreter = conda.solve(TOOLS_PYTHON, (), column.target)
    python = next(package.version for package in interpreter if package.name == "python")
    pip = PipCompile(uv, python, column.target)
    try:
        entries = pip.run(column.requirements, constraints=[_WITH_PKG_RESOURCES])
    except Fault:
        entries = pip.run(column.requirements)
    return Lock(
        request=LockRequest.of(column),
        distribution="setuptools",
        as_of=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        settled=True,
        conda=interpreter,
        packages=tuple(map(pip.best_file, entries)),
    )


def has_extensions(unpacked: Path) -> bool:
    return any(path.suffix in _COMPILED for path in unpacked.rglob("*"))


def _add_to_copy(unpacked: Path, snapshot: Snapshot) -> Snapshot:
    """`unpacked` holds a wheel's files, or only its .dist-info.

    As after `pip install -e`, the code that runs is the source's own. Only what the source lacks
    comes from the wheel.
    """
    digest = hashlib.sha256(snapshot.digest.encode())
    for name, data in sorted(_files(unpacked, snapshot.folder)):
        path = snapshot.folder / name
        if not os.path.lexists(path):
            for folder in reversed(PurePosixPath(name).parents):
                (snapshot.folder / folder).mkdir(exist_ok=True)
                (snapshot.folder / folder).chmod(0o755)
            path.write_bytes(data)
            path.chmod(0o755 if name.startswith(f"{SITE}/bin/") else 0o644)
            digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(data).digest())
    metadata = next(unpacked.glob("*.dist-info/METADATA")).read_text("utf-8", "replace")
    return dataclasses.replace(snapshot, digest=digest.hexdigest(), metadata=metadata)


def root_of(top: str, source: Path) -> str | None:
    """The folder of the source that holds this top-level package or module, if any does."""
    return next((root for root in _ROOTS if _is_source(source / root / top)), None)


def _files(unpacked: Path, copy: Path) -> Iterator[tuple[str, bytes]]:
    for path in (each for each in unpacked.rglob("*") if each.is_file()):
        top, *below = parts = path.relative_to(unpacked).parts
        if top.endswith(".data") and below[0] == "scripts":
            script = re.sub(rb"\A#!pythonw?", b"#!/usr/bin/env python", path.read_bytes())
            yield f"{SITE}/bin/{path.name}", script
        elif path.suffix not in _COMPILED and not top.endswith(".data"):
            root = root_of(top, copy)
            yield (
                PurePosixPath(SITE if root is None else root, *parts).as_posix(),
                path.read_bytes(),
            )
    for about in map(PathDistribution, unpacked.glob("*.dist-info")):
        for point in about.entry_points.select(group="console_scripts"):
            name = PurePosixPath(point.name).name
            yield f"{SITE}/bin/{name}", console_script(point.value).encode()


def _is_source(path: Path) -> bool:
    """A folder of data may share its name with a package that lies elsewhere."""
    return path.is_file() or any(path.rglob("*.py"))
