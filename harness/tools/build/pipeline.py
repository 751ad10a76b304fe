"""A build from top to bottom: plan, check, configure, check again, compile, and deliver."""

import datetime
import itertools
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import __version__
from harness.engine.backends.docker import Docker
from harness.engine.environments import folders
from harness.engine.environments.index import Index
from harness.engine.environments.scratch import open_scratch
from harness.engine.results.record import Record
from harness.errors import Exit, Fault, HarnessError
from harness.files import sha256_of, writable, write_text
from harness.render.document import Block, Facts, Items, Quoted
from harness.tools.build.builder import Builder, BuildFolder, prove_toolchain
from harness.tools.build.plan import BuildPlan, BuildRequest, build_platform, plan_build
from harness.tools.check_build.answer import BuildAnswer, Status, item
from harness.tools.check_build.check import BuildQuestion, check_build
from harness.tools.check_build.source.bazelrc import UndefinedConfig
from harness.tools.check_build.source.conditions import plan_tree
from harness.tools.check_build.source.tree import configure_script, is_modified, text_of
from harness.tools.check_build.source.verdict import read_tree

FORMAT = 1


class Manifest(Record):
    """What a wheel was made from, and with what. It is written beside the wheel."""

    format: int = FORMAT
    harness: str = __version__
    built: datetime.datetime
    wheel: str
    sha256: str
    version: str | None
    commit: str | None
    modified: bool | None
    """Whether the tree differed from its commit."""
    target: str
    flags: tuple[str, ...]
    configure: dict[str, str]
    toolchain: dict[str, str]
    """As each tool reported itself in the container."""


class WithoutGs(HarnessError):
    """The tree would give a wheel that cannot open `gs://`."""

    exit = Exit.SURPRISE


@dataclass(frozen=True)
class BuildObserver:
    notify: Callable[[str], None]
    say: Callable[[Block], None]
    """Takes the plan, and what is found out on the way."""
    show: Callable[[str], None]
    """Takes the container's output as it comes."""


def build(tree: Path, request: BuildRequest, observer: BuildObserver) -> BuildAnswer | None:
    """Compile the tree, and check the wheel. A dry run has no answer."""
    writable(request.out / "wheel")
    plan = plan_build(tree, request, Index(observer.notify))
    observer.say(_shown(plan))
    if foreseen := check_unconfigured(plan, observer.notify):
        _approve(foreseen, request, observer)

    def resolved(name: str, version: str) -> None:
        observer.say(Facts([(name, f"{version} can be had")]))

    prove_toolchain(plan, build_platform(), resolved)
    if request.dry_run:
        return None
    wheel = _compile(plan, observer)
    required = () if request.without_gs else ("gs",)
    return check_build(BuildQuestion(str(wheel), required, request.static), observer.notify)


def _shown(plan: BuildPlan) -> Facts:
    dated = f", with packages as of {plan.packages_as_of}" if plan.packages_as_of else ""
    compiler = f"Clang {plan.clang}" if plan.clang else "the image's GCC"
    if plan.own_compiler:
        compiler = "the tree downloads its own, unless --config=clang_local"
    known = {
        "tree": f"{plan.tree}, {plan.version or 'no version'}, {plan.commit or 'no commit'}",
        "image": f"dockerfiles/build on {plan.request.image or 'the default base'}",
        "bazel": plan.bazel,
        "python": plan.python + dated,
        "compiler": compiler,
        "CUDA": plan.cuda or "none",
        "configure": shlex.join(f"{name}={value}" for name, value in plan.variables.items()),
        "command": shlex.join(["bazel", "build", *plan.flags, "--", plan.target]),
        "cache": str(BuildFolder(plan.tree).folder),
        "out": str(plan.request.out),
    }
    return Facts([(label, Quoted(text)) for label, text in known.items()])


def check_unconfigured(plan: BuildPlan, notify: Callable[[str], None]) -> BuildAnswer | None:
    """What the tree will give. None if it may lack a config until `configure` has run."""
    try:
        planned = plan_tree(
            plan.tree, plan.flags, build_platform(), users_rc=False, answers=plan.environment
        )
    except UndefinedConfig as undefined:
        if not re.search(rf"\b{re.escape(undefined.name)}\b", configure_script(plan.tree)[1]):
            raise
        notify(f"The check waits for `configure`, which may define this: {undefined}")
        return None
    return read_tree(planned)


def _approve(foreseen: BuildAnswer, request: BuildRequest, observer: BuildObserver) -> None:
    """Unknown does not stop a build, since only the wheel can settle it."""
    gs = foreseen.capabilities["gs"]
    observer.say(Items([item("gs", gs)]))
    if gs.status is Status.NO and not request.without_gs:
        raise WithoutGs("Nothing was compiled. --without-gs builds it anyway.")


def _compile(plan: BuildPlan, observer: BuildObserver) -> Path:
    engine = _engine(observer.notify)
    image = engine.images.get("build", plan.request.image)
    observer.notify("Preparing the toolchain.")
    workspace = BuildFolder(plan.tree)
    with open_scratch(), folders.guarded(workspace.folder):  # The first keeps `clean` away.
        builder = Builder(plan, engine, image)
        workspace.prepare()
        modified = is_modified(plan.tree)
        builder.run(observer.show, "configure")
        configured = plan_tree(workspace.source, plan.flags, engine.platform, users_rc=False)
        _approve(read_tree(configured), plan.request, observer)
        builder.run(observer.show, "compile", plan.target, *plan.flags)
        wheel = _deliver(workspace.results, plan.request.out)
        manifest = _describe(wheel, plan, image, workspace.results, modified)
    file = wheel.with_suffix(".manifest.json")
    write_text(file, manifest.model_dump_json(indent=1) + "\n")
    observer.notify(f"Wrote {wheel} and {file.name}.")
    return wheel


def _engine(notify: Callable[[str], None]) -> Docker:
    if sys.platform != "linux":
        raise Fault("Building needs a Linux host. Use WSL or a virtual machine.")
    try:
        engine = Docker(notify)
    except Fault as fault:
        raise Fault(f"Building needs Docker: {fault}.") from fault
    if not engine.daemon.sees_our_files:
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


def _describe(wheel: Path, plan: BuildPlan, image: str, results: Path, modified: bool) -> Manifest:
    reports = sorted(results.glob("*.version"))
    tools = {file.stem: text_of(file).partition("\n")[0] for file in reports} | {"image": image}
    if plan.request.image:
        tools["base"] = plan.request.image
    return Manifest(
        built=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        wheel=wheel.name,
        sha256=sha256_of(wheel),
        version=plan.version,
        commit=plan.commit,
        modified=modified if plan.commit else None,
        target=plan.target,
        flags=plan.flags,
        configure=plan.variables,
        toolchain=tools,
    )
