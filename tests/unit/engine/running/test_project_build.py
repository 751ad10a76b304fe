"""Building a project that is a package, on a site whose build leaves the files named here."""

import pytest

from harness.engine.config.options import Options
from harness.engine.environments.lock import CondaPackage, Lock, LockRequest
from harness.engine.planning.snapshot import Snapshot
from harness.engine.running import project_build
from harness.engine.running.observer import Observer
from harness.engine.running.project_build import SITE, ProjectBuilder
from tests.folders import commit_all, git
from tests.unit.fakes import LONG_AGO, package, passes, raises

METADATA = {"wheel/shop-1.0.dist-info/METADATA": "Name: shop\nVersion: 1.0\n"}
PYPROJECT = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'


class Notes(Observer, list):
    note = list.append


@pytest.fixture
def tools(monkeypatch):
    """What each build was given."""
    asked = []

    def lock_tools(column, uv):
        asked.append(column.requirements)
        return Lock(
            request=LockRequest.of(column),
            distribution="setuptools",
            as_of=LONG_AGO,
            settled=True,
            conda=[package("python", "3.11.0", CondaPackage, subdir="linux-64")],
            packages=[package("setuptools", "1")],
        )

    monkeypatch.setattr(project_build, "lock_tools", lock_tools)
    return asked


@pytest.fixture
def build(world, tools):
    world.write("pyproject.toml", PYPROJECT)

    def run(ending):
        world.site.behaviour = lambda started: ending
        before, notes = Snapshot(world.folder, world.folder, "a", "a", {}, set()), Notes()
        return ProjectBuilder(world.site, Options(), None, notes).installed(before), notes

    return run


def test_only_what_the_folder_lacks_comes_from_the_wheel(world, build):
    world.write("src/shop/__init__.py", "mine")
    files = {
        "wheel/shop/__init__.py": "the wheel's",
        "wheel/shop/_version.py": "generated",
        "wheel/shop-1.0.data/scripts/sell": "#!python\nprint()",
        "wheel/shop-1.0.dist-info/entry_points.txt": "[console_scripts]\nBuy = shop:main\n",
    }
    after, notes = build(passes(files=METADATA | files))
    assert (after.metadata, after.unbuilt, notes) == ("Name: shop\nVersion: 1.0\n", None, [])
    assert after.digest != "a"
    assert (world.folder / "src/shop/__init__.py").read_text() == "mine"
    assert (world.folder / "src/shop/_version.py").read_text() == "generated"
    assert (world.folder / SITE / "bin/sell").read_text() == "#!/usr/bin/env python\nprint()"
    assert "main" in (world.folder / SITE / "bin/Buy").read_text()


def test_a_backend_that_asks_for_more_tools_is_run_again_with_them(build, tools):
    build(passes(files=METADATA | {"requires": "flit_core\nnumpy>=1\n"}))
    assert tools == [("flit-core",), ("flit-core", "numpy>=1")]


@pytest.mark.parametrize(
    ("ending", "why"),
    [
        (raises("OSError: no README"), "OSError: no README"),
        (passes(), "it left no metadata"),
        (passes(files={"requires": "x @ file:///x"}), "it needs x from a URL or a path"),
        (passes(files={"requires": "x y"}), "a tool that it asks for is no requirement"),
    ],
)
def test_a_failed_build_is_said_and_the_folder_still_runs(world, build, ending, why):
    after, (note,) = build(ending)
    assert (after.metadata, after.digest, world.site.taken) == (None, "a", 0)
    assert why in after.unbuilt
    assert note.startswith("The project is not installed") and why in note


def test_a_build_that_gives_only_metadata_is_said(build):
    after, said = build(passes(files=METADATA | {"problem": "no README."}))
    assert after.metadata and said == ["Only the project's metadata is installed: no README."]


@pytest.mark.parametrize("files", [{"problem": "command 'gcc' failed"}, {"wheel/shop/op.so": ""}])
@pytest.mark.parametrize("ending", [passes(), raises("ImportError: No module named 'shop.op'")])
def test_without_its_extensions_a_project_has_no_answer(world, tools, files, ending):
    world.write("pyproject.toml", PYPROJECT)
    world.write("shop/__init__.py", "")
    world.site.behaviour = lambda started: (
        passes(files=METADATA | files) if "flit_core.buildapi" in started.args else ending
    )
    done = world.harness("run --project . --tf 2.30.0 -- python train.py")
    assert done.code == 3 and "Not installed: the project's compiled extensions" in done.out


def test_extensions_that_the_folder_holds_are_used_and_the_builds_are_not(world, build):
    world.write("shop/op.cpython-311.so", "mine")
    after, (said,) = build(passes(files=METADATA | {"wheel/shop/op.so": ""}))
    assert "not built for each release" in said and not after.lacks_extensions
    assert [file.read_text() for file in world.folder.rglob("*.so")] == ["mine"]


def test_the_build_is_told_the_last_tag_since_the_copy_has_no_git(world, build):
    commit_all(world.folder)
    git(world.folder, "tag", "v1.4.2")
    build(passes(files=METADATA))
    (started,) = world.site.started
    assert started.env["SETUPTOOLS_SCM_PRETEND_VERSION"] == "1.4.2"
    assert started.args == (".", "flit_core.buildapi")


def test_a_folder_that_is_no_package_is_not_built(world, build):
    (world.folder / "pyproject.toml").unlink()
    assert build(passes())[1] == world.site.started == []
