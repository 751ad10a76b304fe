"""A build from top to bottom: toolchain, configure, check again, compile, and deliver."""

import itertools
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.engine.backends.docker import Docker
from harness.engine.environments import folders
from harness.engine.environments.scratch import open_scratch
from harness.errors import Fault
from harness.files import sha256_of, write_text
from harness.tools.check_build.answer import Answer
from harness.tools.check_build.compiling.container import Builder, BuildFolder
from harness.tools.check_build.compiling.manifest import Manifest, describe
from harness.tools.check_build.compiling.plan import BuildPlan
from harness.tools.check_build.compiling.toolchain import ensure_toolchain
from harness.tools.check_build.source import revision
from harness.tools.check_build.source.reading import read_tree


@dataclass(frozen=True)
class BuildObserver:
    notify: Callable[[str], None]
    show: Callable[[str], None]
    """Takes the container's output as it comes."""
    approve: Callable[[Answer], None]
    """Sees the configured tree's answer, and raises to stop before the compile."""


def build_wheel(
    plan: BuildPlan, out: Path, observer: BuildObserver, *, network: bool
) -> tuple[Path, Path]:
    """The wheel and its manifest."""
    engine = _engine(observer.notify)
    image = engine.images.get("build", plan.image)
    observer.notify("Preparing the toolchain.")
    workspace = BuildFolder.of(plan.tree)
    with open_scratch(), folders.guarded(workspace.folder):  # The first keeps `clean` away.
        toolchain = ensure_toolchain(plan, engine.platform)
        workspace.prepare()
        modified = revision.is_modified(plan.tree)
        builder = Builder(engine.daemon, image, toolchain, workspace, plan, network, observer.show)
        builder.run("configure")
        observer.approve(read_tree(workspace.source, plan.flags, engine.platform, users_rc=False))
        builder.run("compile", [plan.target, *plan.flags])
        wheel = _deliver(workspace.results, out)
        manifest = describe(wheel, plan, image, workspace.results, modified)
    file = wheel.with_suffix(".manifest.json")
    write_text(file, manifest.model_dump_json(indent=1) + "\n")
    return wheel, file


def _engine(notify: Callable[[str], None]) -> Docker:
    if sys.platform != "linux":
        raise Fault("Building needs a Linux host. Use WSL or a virtual machine.")
    try:
        engine = Docker(notify)
    except Fault as fault:
        raise Fault(f"Building needs Docker: {fault}.") from fault
    if not engine.sees_our_files:
        raise Fault("Building needs a Docker engine that can see this machine's files.")
    return engine


def _may_replace(wheel: Path) -> bool:
    """Only the wheel that our manifest describes. Another may have taken hours to build too."""
    manifest = wheel.with_suffix(".manifest.json")
    if not (wheel.exists() or manifest.exists()):
        return not wheel.parent.is_file()
    try:
        known = Manifest.model_validate_json(manifest.read_bytes())
        return sha256_of(wheel) == known.sha256
    except (OSError, ValueError):
        return False


def _deliver(results: Path, out: Path) -> Path:
    wheels = [path for path in results.glob("*.whl") if not path.is_symlink()]
    if len(wheels) != 1:
        raise Fault(f"The build left {len(wheels)} wheels in {results}, and should leave one.")
    places = itertools.chain([out], (out / str(number) for number in itertools.count(2)))
    out = next(folder for folder in places if _may_replace(folder / wheels[0].name))
    out.mkdir(parents=True, exist_ok=True)
    draft = out / f".{wheels[0].name}.part"
    try:
        shutil.copyfile(wheels[0], draft)
        delivered = draft.replace(out / wheels[0].name)
    finally:
        draft.unlink(missing_ok=True)
    wheels[0].unlink()
    return delivered
