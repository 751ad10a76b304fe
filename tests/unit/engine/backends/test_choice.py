"""When `auto` may use the local backend."""

import json
import pickle
import shutil

import pytest
from docker.context.config import get_context_id
from packaging.version import Version

from harness import places
from harness.engine.backends import choice as choices
from harness.engine.backends import containers
from harness.engine.backends.choice import Backends
from harness.engine.config.column import Recipe
from harness.engine.config.options import BackendChoice
from harness.engine.config.platforms import host_platform
from harness.engine.config.releases import AsIs, Exact, Wheel
from harness.engine.running import session
from harness.errors import Fault, Uncontained

REAL_SITE = session._open_site
RELEASE = Recipe(Exact(Version("2.16.1")), host_platform())


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Of a machine with no engine, whose usual socket would be `usual.sock`."""
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    (home := tmp_path / "home").mkdir()
    (home / "config.json").write_text("{}")
    monkeypatch.setenv("DOCKER_CONFIG", str(home))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(home))
    monkeypatch.setattr(choices, "_USUAL_SOCKET", str(home / "usual.sock"))
    monkeypatch.setattr(choices, "_OTHER_SOCKETS", choices._OTHER_SOCKETS[:2])
    use_engine(monkeypatch, None)
    return home


def use_engine(monkeypatch, found):
    def look(_):
        if not found:
            raise Fault("no Docker engine answers")
        return found

    monkeypatch.setattr(Backends, "_engine", property(look))


class Engine:
    name, platform = "docker", host_platform()

    def __init__(self, obstacle=None, has_base=True):
        self.obstacle, self._has_base = lambda _: obstacle, has_base

    def prepare(self, _):
        if not self._has_base:
            raise Fault("no base image can be had")


def chosen(recipe=RELEASE, choice=BackendChoice.AUTO, **how):
    said = []
    return Backends(choice, said.append, **how).for_recipe(recipe).name, said


def test_a_machine_with_no_engine_runs_any_code_locally_and_says_so():
    name, (said,) = chosen()
    assert (name, "not contained: no Docker engine answers" in said) == ("local", True)


@pytest.mark.parametrize(
    ("variable", "file", "sign"),
    [
        ("DOCKER_HOST", None, "DOCKER_HOST is set"),
        ("DOCKER_CONTEXT", None, "context is made-up"),
        (None, "config.json", "context is made-up"),
        (None, "usual.sock", "usual.sock exists"),
        (None, "docker.sock", "DOCKER_HOST=unix://.*/docker.sock"),
    ],
)
def test_each_sign_of_an_engine_stops_the_users_code(home, monkeypatch, variable, file, sign):
    if variable:
        monkeypatch.setenv(variable, "made-up")
    else:
        (home / file).write_text(json.dumps({"currentContext": "made-up"}))
    with pytest.raises(Uncontained, match=f"{sign}.*--backend local"):
        chosen()
    assert chosen(choice=BackendChoice.LOCAL) == ("local", [])
    assert chosen(is_catalogue=True)[0] == "local"


@pytest.mark.parametrize(
    ("found", "why"), [(Engine("it gives no GPU"), "no GPU"), (Engine(has_base=False), "no base")]
)
def test_an_engine_that_answers_and_cannot_serve_stops_it_too(home, monkeypatch, found, why):
    (home / "usual.sock").touch()
    use_engine(monkeypatch, found)
    with pytest.raises(Uncontained, match=why) as refused:
        chosen()
    assert str(pickle.loads(pickle.dumps(refused.value))) == str(refused.value)  # From a worker.
    assert chosen(is_catalogue=True)[0] == "local"
    with pytest.raises(Uncontained):
        chosen(
            Recipe(Wheel(home / "tensorflow-2.16.1-py3-none-any.whl"), host_platform()),
            is_catalogue=True,
        )


def test_a_python_of_this_machine_runs_beside_a_working_engine(home, monkeypatch):
    use_engine(monkeypatch, Engine("it belongs to this machine"))
    assert chosen(Recipe(AsIs(python=home / "python"), host_platform()))[0] == "local"


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ("unknown-rank", False),
        ("train.py", True),
        ("--project . -- python train.py", True),
        ("--scenarios theirs", True),
        ("unknown-rank --with six", True),
        ("unknown-rank --matrix theirs/matrix.yaml", True),
    ],
)
def test_only_the_shipped_catalogue_goes_local_unasked(world, monkeypatch, line, is_refused):
    shutil.copytree(places.shipped("scenarios") / "unknown-rank", world.folder / "theirs/copy")
    world.write("theirs/matrix.yaml", {"matrix": {"tensorflow": "2.30.0", "with": "six"}})
    monkeypatch.setenv("DOCKER_HOST", "made-up")
    monkeypatch.setattr(session, "_open_site", REAL_SITE)
    done = world.harness(f"run --dry-run --tf 2.30.0 {line}", json_too=False)
    assert (done.code, "--backend local" in done.err) == (2 * is_refused, is_refused), done


def test_a_python_that_only_a_matrix_names_is_not_even_asked(world, monkeypatch):
    python = world.write("env/bin/python", f"#!/bin/sh\ntouch '{world.folder}/ran'\n")
    python.chmod(0o755)
    world.write("matrix.yaml", {"matrix": {"tensorflow": "./env"}})
    monkeypatch.setenv("DOCKER_HOST", "made-up")
    monkeypatch.setattr(session, "_open_site", REAL_SITE)
    use_engine(monkeypatch, Engine())
    done = world.harness("run unknown-rank", json_too=False)
    assert (done.code, "--backend local" in done.err) == (2, True), done
    for flag in ("--backend local", "--tf ./env"):
        assert not (world.folder / "ran").exists()
        world.harness(f"run unknown-rank {flag}", json_too=False)
        (world.folder / "ran").unlink()


def test_a_cap_that_cannot_hold_is_said():
    assert "--memory has no effect" in chosen(choice=BackendChoice.LOCAL, memory=1)[1][0]


def test_a_damaged_context_is_a_fault_and_no_traceback(home, monkeypatch):
    (folder := home / "contexts/meta" / get_context_id("made-up")).mkdir(parents=True)
    (folder / "meta.json").write_text("{")
    monkeypatch.setenv("DOCKER_CONTEXT", "made-up")
    with pytest.raises(Fault, match="context is damaged"):
        containers.connect()
