"""What `nox -s matrix` would do on each kind of host.

The host is made up. The planner, the backends' rules, the locks and the package index are real.
"""

import collections
import types

import pytest

from harness import api
from harness.engine.backends import daemon, docker, gpus, images, local, wine
from harness.engine.config.platforms import Platform
from harness.engine.environments.install import install_wheels
from harness.engine.environments.lock import parse_lock
from harness.engine.environments.pythons import host_python
from harness.engine.environments.uv import Uv
from harness.engine.planning.plan import Placement
from harness.engine.running.session import open_session
from harness.errors import Fault
from tests.driver import ROOT

FILES = {"gs-scheme", "long-checkpoint-path", "tpu-local-checkpoint"}
FIVE = FILES | {"unknown-rank", "end-of-sequence"}
NO_TPU = FIVE - {"tpu-local-checkpoint"}

# The host, its engine's architecture, its GPU's capability, and whose failures it reproduces.
HOSTS = {
    "linux": ("linux-x86_64", "x86_64", None, FIVE),
    "linux-t4": ("linux-x86_64", "x86_64", 75, FIVE),
    "linux-h100": ("linux-x86_64", "x86_64", 90, FIVE),
    "windows": ("windows-x86_64", None, None, NO_TPU),
    "windows-desktop": ("windows-x86_64", "x86_64", 86, FIVE),
    "macos": ("macos-arm64", None, None, NO_TPU),
    "macos-desktop": ("macos-arm64", "aarch64", None, FIVE),
}


def become(monkeypatch, platform, engine, capability):
    def connect():
        if engine is None:
            raise Fault("no Docker engine answers")
        info = {"OSType": "linux", "Architecture": engine, "MemTotal": 2**33}
        return types.SimpleNamespace(info=lambda: info)

    is_linux, is_windows = platform.system == "linux", platform.system == "windows"
    cards = [gpus.Card("GPU-a", "card", capability, (12, 8))] if capability else []
    monkeypatch.setattr(gpus, "host_cards", lambda: cards)
    monkeypatch.setattr(local, "host_platform", lambda: platform)
    monkeypatch.setattr(local, "can_isolate", lambda: is_linux)
    monkeypatch.setattr(wine, "program", lambda: None)
    monkeypatch.setattr(wine, "is_emulated", lambda on: on.system == "windows" and not is_windows)
    monkeypatch.setattr(images.Images, "without_debian", lambda _: None)
    monkeypatch.setattr(daemon, "connect", connect)
    monkeypatch.setattr(daemon.Daemon, "sweep", lambda _: None)
    monkeypatch.setattr(docker.Docker, "prepare", lambda *_: None)
    monkeypatch.setattr(docker.Docker, "why_no_gpu", None)
    monkeypatch.setattr(docker.Docker, "keeps_environments", lambda _: not is_linux)


@pytest.mark.parametrize("host", HOSTS)
def test_no_cell_is_bound_to_be_an_error_and_every_lock_is_committed(host, tmp_path, monkeypatch):
    platform, engine, capability, reproduced = HOSTS[host]
    become(monkeypatch, Platform(platform), engine, capability)
    monkeypatch.setenv("TF_HARNESS_CACHE", str(tmp_path))
    monkeypatch.chdir(ROOT)
    running = collections.defaultdict(set)
    with open_session(api.Request(), None) as session:
        cells = session.planner.cells()
        states = {each.state for each in session.planner.describe(cells).environments}
        for cell in cells:
            if isinstance(session.planner.placement(cell), Placement):
                shows = (
                    cell.expected.symptom not in (None, "no-plugin") or cell.column.device == "gpu"
                )
                running[cell.column.device] |= {cell.target.scenario.name} if shows else set()
    assert states == {api.Readiness.TO_INSTALL, api.Readiness.SKIP}
    assert running["cpu"] == reproduced
    assert running["gpu"] == (FIVE if capability else set())
    assert not (tmp_path / "downloads").exists()


@pytest.mark.slow
def test_each_source_archive_of_those_locks_installs_without_a_compiler(tmp_path, monkeypatch):
    tried = set()
    for platform, engine, capability, _ in HOSTS.values():
        with monkeypatch.context() as patch:
            become(patch, Platform(platform), engine, capability)
            patch.chdir(ROOT)
            plan = api.plan(api.Request())
        runnable = {each.environment for each in plan.environments if each.can_run}
        for column in {
            cell.environment for cell in plan.cells if cell.environment.name in runnable
        }:
            lock = parse_lock(
                (ROOT / "locks" / f"{column.lock_name}.json").read_text(), column.name
            )
            sources = tuple(each for each in lock.packages if not each.file.endswith(".whl"))
            if sources and (lock.digest not in tried):
                tried.add(lock.digest)
                only, target = lock.model_copy(update={"packages": sources}), tmp_path / lock.digest
                install_wheels(
                    column, only, host_python(lock.python), Uv(), target, is_foreign=True
                )
                assert len(list(target.glob("*.dist-info"))) == len(sources)
    assert tried
