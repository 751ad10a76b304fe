"""Turn each dependency from a folder, a file, a URL or git into a wheel that a lock can name."""

import contextlib
import csv
import email
import functools
import hashlib
import re
import shutil
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness import places
from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.column import DirectPackage
from harness.engine.config.markers import applies, split_extra
from harness.engine.config.options import Options
from harness.engine.config.platforms import Platform
from harness.engine.config.requirements import Requirements
from harness.engine.config.sources import UNNAMED, DirectRequirement, Origin
from harness.engine.environments import direct_wheels
from harness.engine.environments.scratch import Scratch
from harness.engine.environments.uv import Uv
from harness.engine.planning.snapshot import Files, Snapshot, take_snapshot
from harness.engine.running.observer import Observer
from harness.engine.running.project_build import ProjectBuilder, has_extensions, root_of
from harness.errors import Fault, Unavailable, Uncontained, UsageError, without_credentials
from harness.files import sha256_of, write_text
from harness.logs import one_line

_PYTHONS = [f"3.{minor}.0" for minor in range(6, 15)]


@dataclass(frozen=True)
class DirectDependencies:
    builder: ProjectBuilder
    scratch: Scratch
    options: Options
    uv: Uv
    observer: Observer

    def add_to(self, found: Requirements, platforms: Sequence[Platform]) -> None:
        """Each becomes a requirement with a wheel of its own, or else is noted as missing."""
        waiting = list(found.direct)
        for direct in waiting:  # It grows by those that their wheels ask for.
            name = direct.name or _likely_name(direct)
            self.observer.working(activity := f"{name} ({direct.where})", "fetching and building")
            try:
                wheel, commit = self._wheel(direct, found.project)
                waiting += _take(direct, wheel, commit, found, {each.name for each in waiting})
            except Uncontained:
                raise
            except (Fault, Unavailable, UsageError) as error:
                line = Requirement(f"{UNNAMED}; {direct.marker}" if direct.marker else UNNAMED)
                if any(applies(line, each, python) for each in platforms for python in _PYTHONS):
                    why = one_line(str(error), 300).rstrip(".")
                    found.lack(f"{name} ({direct.where}), since {why}", name)
            finally:
                self.observer.working(activity, None)

    def _wheel(self, direct: DirectRequirement, project: Path | None) -> tuple[Path, str]:
        """With the commit that it was built from, if any."""
        if ".." in PurePosixPath(direct.subdirectory).parts or direct.subdirectory.startswith("/"):
            raise Fault("its subdirectory leads out of it")
        if direct.origin is Origin.GIT:
            return self._of_repository(direct)
        if direct.origin is Origin.URL:
            return self._of_url(direct), ""
        if direct.origin is Origin.FILE:
            return self._of_file(direct, Path(direct.location)), ""
        return self._of_folder(direct, project), ""

    def _of_folder(self, direct: DirectRequirement, project: Path | None) -> Path:
        folder = Path(direct.location).resolve()
        copy = self._copy(folder, obey_git=True)
        try:
            return self._built(direct, copy.digest_without_reports, lambda: copy)
        except Fault:
            if not (project and project in folder.parents):
                raise
        # Its setup.py may read a file above it, such as the repository's README.
        whole = self._copy(project, obey_git=True)
        inside = (folder.relative_to(project) / direct.subdirectory).as_posix()
        direct = replace(direct, subdirectory=inside)
        return self._built(direct, whole.digest_without_reports, lambda: whole)

    def _of_file(self, direct: DirectRequirement, file: Path) -> Path:
        sha256 = sha256_of(file)
        if direct.sha256 and sha256 not in direct.sha256:
            raise Fault("its file does not have the hash that is asked for")
        if file.suffix == ".whl":
            return direct_wheels.keep(sha256, functools.partial(shutil.copy, file))

        def unpacked() -> Snapshot:
            direct_wheels.unpack(file, folder := self.scratch.new_folder("source"))
            return self._copy(folder)

        return self._built(direct, sha256, unpacked)

    def _of_url(self, direct: DirectRequirement) -> Path:
        """An archive of a branch changes under its URL. A wheel, or what has a hash, does not."""
        note = _note_of(direct)
        last = direct_wheels.find(note.read_text("ascii")) if note.is_file() else None
        if last and (direct.sha256 or direct.location.endswith(".whl")):
            return last
        try:
            folder = self.scratch.new_folder("download")
            wheel = self._of_file(
                direct, direct_wheels.download(direct.location, folder, self.uv.settings)
            )
        except direct_wheels.NoAnswer as fault:
            if not last:
                raise
            self.observer.note(f"Using the last download for {direct.where}, since {fault}.")
            return last
        write_text(note, wheel.parent.name)
        return wheel

    def _of_repository(self, direct: DirectRequirement) -> tuple[Path, str]:
        note = _note_of(direct)
        last = note.read_text("ascii") if note.is_file() else ""
        try:
            commit = direct_wheels.commit_of(direct)
        except direct_wheels.NoAnswer as fault:
            if not (commit := last):
                raise
            self.observer.note(f"Using commit {last:.12} for {direct.where}, since {fault}.")
        commit = last if last.startswith(commit) else commit
        if not (wheel := direct_wheels.find(_key(direct, commit))):
            commit = direct_wheels.check_out(
                direct, commit, folder := self.scratch.new_folder("source")
            )
            wheel = self._built(direct, commit, lambda: self._copy(folder))
        write_text(note, commit)
        return wheel, commit

    def _built(self, direct: DirectRequirement, source: str, copy: Callable[[], Snapshot]) -> Path:
        """`source` is a hash or a commit. It is built once."""

        def build(folder: Path) -> None:
            snapshot, inside = copy(), direct.subdirectory or "."
            files = self.builder.wheel_files(snapshot, inside)
            pack_wheel(files, snapshot.folder / inside if direct.editable else None, folder)

        return direct_wheels.keep(_key(direct, source), build)

    def _copy(self, folder: Path, *, obey_git: bool = False) -> Snapshot:
        options = self.options
        without = {*options.outputs, *filter(None, [options.data, options.artifacts])}
        return take_snapshot(Files(folder, obey_git), self.scratch.new_folder("files"), without)


def _take(
    direct: DirectRequirement, wheel: Path, commit: str, found: Requirements, known: set[str]
) -> list[DirectRequirement]:
    """Returns those that the wheel itself takes from a URL, which uv would build uncontained."""
    metadata = direct_wheels.metadata_of(wheel)
    name, version = canonicalize_name(metadata["Name"] or ""), metadata["Version"]
    if direct.name and direct.name != name:
        raise Fault(f"what is there is the package {name}")
    if TENSORFLOW_NAME.fullmatch(name):
        found.add(f"{name} @ {wheel.as_uri()}", direct.where)
        return []
    if any((each.name, each.marker) == (name, direct.marker) for each in found.built):
        return []  # The file that was read first outranks the others.
    found.built.append(
        DirectPackage(name, version, wheel.name, wheel.parent.name, commit, direct.marker)
    )
    condition = f"; {direct.marker}" if direct.marker else ""
    found.requirements.append(str(Requirement(f"{name}[{','.join(direct.extras)}]{condition}")))
    own = Requirements(is_projects=True)
    for line in metadata.get_all("Requires-Dist", ()):
        with contextlib.suppress(ValueError):  # uv refuses the wheel, and says why.
            plain, extra = split_extra(line)
            needed = Requirement(plain)
            if needed.url and extra in (None, *direct.extras):
                needed.name = canonicalize_name(needed.name)
                own.excluded.add(needed.name)
                if needed.name not in known and needed.name not in {it.name for it in found.built}:
                    own.add(plain, f"needed by {name}")
    found.missing += own.missing
    found.excluded |= own.excluded
    return own.direct


def _likely_name(direct: DirectRequirement) -> str:
    """That of its folder, its repository or its file."""
    place = f"{direct.location.partition('?')[0]}/{direct.subdirectory}".rstrip("/\\")
    last = re.split(r"[/\\]", place)[-1]
    name = re.match(r"[^\W_]+([-_][A-Za-z][^\W_]*)*", last, re.ASCII)
    return canonicalize_name(name[0]) if name else UNNAMED


def _key(direct: DirectRequirement, source: str) -> str:
    return hashlib.sha256(f"{source} {direct.subdirectory} {direct.editable}".encode()).hexdigest()


def _note_of(direct: DirectRequirement) -> Path:
    """The file that says what its URL led to when it was last fetched."""
    asked = f"{without_credentials(direct.location)} {direct.revision} {direct.sha256}"
    return places.cache() / "direct" / "fetched" / _key(direct, asked)


def pack_wheel(unpacked: Path, source: Path | None, folder: Path) -> None:
    """Write the wheel into `folder`. An editable one carries its `source`, for Python's path."""
    about = next(unpacked.glob("*.dist-info"))
    files = _listed(unpacked)
    if source:
        inside = "_" + re.sub(r"\W", "_", about.stem)
        roots = {name: root_of(name.partition("/")[0], source) for name in files}
        files = {
            PurePosixPath(inside, root, name).as_posix() if root is not None else name: files[name]
            for name, root in roots.items()
        } | {f"{inside}/{name}": file for name, file in _listed(source).items()}
        paths = sorted({root for root in roots.values() if root is not None}) or [""]
        files[f"{inside}.pth"] = unpacked / f"{inside}.pth"
        files[f"{inside}.pth"].write_text("".join(f"{inside}/{root}\n" for root in paths), "utf-8")
    # An optional extension that was not built leaves its platform's tag behind.
    tag = "py3-none-any"
    if has_extensions(unpacked):
        tag = email.message_from_bytes((about / "WHEEL").read_bytes())["Tag"]
    (about / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n", "utf-8"
    )
    files.pop(f"{about.name}/RECORD", None)
    rows = [(name, "", file.stat().st_size) for name, file in files.items()]
    with (about / "RECORD").open("w", encoding="utf-8", newline="") as record:
        csv.writer(record).writerows([*rows, (f"{about.name}/RECORD", "", "")])
    files[f"{about.name}/RECORD"] = about / "RECORD"
    with zipfile.ZipFile(folder / f"{about.stem}-{tag}.whl", "w", strict_timestamps=False) as wheel:
        for name, file in files.items():
            wheel.write(file, name)


def _listed(folder: Path) -> dict[str, Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in files}
