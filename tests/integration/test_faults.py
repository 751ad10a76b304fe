"""Real faults, in a cache of their own. None may lose a result, give a false one, or last.

The release is the oldest, whose environment is the quickest to build.
"""

import contextlib
import json
import os
import random
import select
import shutil
import signal
import socket
import sys
import threading
import time
from pathlib import Path

import pytest

from harness.engine.environments import conda
from harness.engine.environments.lock import parse_lock
from harness.engine.results.store import open_store
from harness.errors import Fault
from tests.driver import harness, harness_json, x86_only
from tests.integration.misbehaving import (
    PASS,
    catalogue,
    has_reached_the_gate,
    running_case,
    started,
    verdicts,
    wait_until,
)

pytestmark = [x86_only, pytest.mark.usefixtures("local")]

RELEASE = "1.2.1"
TRUTH = {"fine": PASS, "raises": ("fail", "exception", "it"), "warns_from_c": ("warn", None, "it")}
IMPATIENT = {"UV_HTTP_TIMEOUT": "1", "UV_HTTP_RETRIES": "0"}


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    yield (folder := tmp_path_factory.mktemp("cache"))
    shutil.rmtree(folder)


@pytest.fixture
def cache(shared_cache, monkeypatch):
    monkeypatch.setenv("TF_HARNESS_CACHE", str(shared_cache))
    return shared_cache


@pytest.fixture
def run(tmp_path):
    return [*catalogue(tmp_path, "after_import.py", TRUTH, release=RELEASE), "--backend", "local"]


@pytest.fixture
def environment(cache, run):
    """The folder of the release's environment, whole."""
    lock = json.loads(next(iter(works(run).json["locks"].values())))
    (six,) = (each["version"] for each in lock["packages"] if each["name"] == "six")
    return next(cache.glob(f"environments/*/lib/*/site-packages/six-{six}.dist-info")).parents[3]


def works(run, *flags, **variables):
    done = harness_json(*run, *flags, **variables)
    assert (done.code, verdicts(done)) == (0, TRUTH), done
    return done


def is_no_answer(done):
    return done.code == 3 and {cell["outcome"] for cell in done.cells.values()} == {"error"}


def stored():
    with open_store() as store:
        return {
            (run.id, result.case, result.outcome)
            for run in store.runs(1000)
            for result in store.report(run, logs=True).results
        }


def users_of(cache):
    """The processes that name the cache in their command or their variables."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            told = (process / "cmdline").read_bytes() + (process / "environ").read_bytes()
            found += [told[:200]] * (bytes(cache) in told and process.name != str(os.getpid()))
    return found


@contextlib.contextmanager
def held_at_a_gate(tmp_path):
    """A run whose one case waits until the block ends. The list then gets the run's result."""
    gate, results, cells = tmp_path / "gate", tmp_path / "held.json", []
    run = catalogue(tmp_path / "held", "behaviours.py", {"waits_for_a_file": PASS}, release=RELEASE)
    flags = ["--backend", "local", "--jobs", "1", "--env", f"GATE={gate}", "--json", results]
    with started(*run, *flags) as process:
        wait_until(lambda: has_reached_the_gate() or process.poll() is not None)
        yield cells
        gate.touch()
        process.communicate(timeout=60)
    cells += json.loads(results.read_text())["results"]


@pytest.mark.parametrize("kills", [9, pytest.param(45, marks=pytest.mark.slow)])
def test_signals_at_random_points_lose_nothing_and_leave_nothing(cache, run, kills):
    """Each stage is found by what it prints or makes, and the signal comes a random time later."""
    stages = [
        ("locks", "locks/*.lock", 3.0),
        ("environments", "environments/*/", 6.0),
        (None, "scratch/*/batch-*", 2.0),
    ]
    chance = random.Random(kills)
    kept = set()
    for number in range(kills):
        undone, made, lasts = stages[number * len(stages) // kills]
        if undone:
            shutil.rmtree(cache / undone, ignore_errors=True)
        sent = (signal.SIGKILL, signal.SIGINT, signal.SIGTERM)[number % 3]
        stale = set(cache.glob(made))  # What a killed run has left.
        with started(*run) as process:
            wait_until(
                lambda made=made, stale=stale: (
                    set(cache.glob(made)) - stale or process.poll() is not None
                )
            )
            time.sleep(chance.uniform(0, lasts))
            with contextlib.suppress(ProcessLookupError):
                (os.killpg if sent is signal.SIGINT else os.kill)(process.pid, sent)
            said, _ = process.communicate(timeout=60)
        assert process.returncode in (0, 130, -sent) and "Traceback" not in said, said
        wait_until(lambda: not users_of(cache), seconds=5)
        assert kept <= (kept := stored())
        assert all(outcome in (TRUTH[case][0], "error") for _, case, outcome in kept)
    works(run, "--reuse")
    assert not list(cache.glob("scratch/*/"))


def cut_short(file):
    with file.open("r+b") as opened:
        opened.truncate(20)


@pytest.mark.parametrize("damage", [cut_short, pytest.param(Path.unlink, marks=pytest.mark.slow)])
def test_a_damaged_environment_is_built_again_and_not_from_the_same_bytes(environment, run, damage):
    damage(next(environment.glob("lib/*/site-packages/six.py")))
    works(run)


@pytest.mark.parametrize(
    "damaged", ["site-packages/six.py", pytest.param("argparse.py", marks=pytest.mark.slow)]
)
def test_a_damaged_download_reaches_no_new_environment(cache, environment, run, damaged):
    cut_short(next(environment.glob(f"lib/*/{damaged}")))  # It is a link to its download.
    shutil.rmtree(environment)
    (lock,) = cache.glob("locks/*.json")
    cut_short(lock)
    (sound,) = cache.glob("downloads/**/tensorflow-*.dist-info")
    works(run)
    assert sound.exists(), "TensorFlow was downloaded again for another package's damage"


def test_an_environment_that_is_damaged_during_a_run_gives_an_error(tmp_path, environment, run):
    with held_at_a_gate(tmp_path) as cells:
        module = next(environment.glob("lib/*/site-packages/six.py"))
        module.rename(tmp_path / "away")
    (tmp_path / "away").rename(module)
    assert [(cell["outcome"], cell["reason"]) for cell in cells] == [
        ("error", "the cached environment was changed during the run")
    ]
    works(run)


def test_clean_and_a_second_run_do_not_disturb_a_run(tmp_path, environment, run):
    with held_at_a_gate(tmp_path) as cells:
        assert "A run is under way" in harness("clean", "--all").out
        works(run)
    assert [cell["outcome"] for cell in cells] == ["pass"]
    assert len({run_id for run_id, _, _ in stored()}) == 3


def test_two_runs_build_one_environment_at_once(environment, run):
    shutil.rmtree(environment)
    with started(*run) as other:
        works(run)
        said, _ = other.communicate(timeout=120)
    assert other.returncode == 0, said


@pytest.mark.parametrize("kind", ["packages", "conda"])
def test_a_download_with_the_wrong_hash_is_not_installed(tmp_path, cache, run, kind):
    lock = json.loads(next(iter(works(run).json["locks"].values())))
    next(each for each in lock[kind] if each["name"] in ("six", "readline"))["sha256"] = "0" * 64
    (file := tmp_path / "lock.json").write_text(json.dumps(lock))
    before = sorted(cache.glob("environments/*/"))
    done = harness_json(*run, "--lock", file)
    assert is_no_answer(done) and "hash" in done.out.lower(), done
    assert sorted(cache.glob("environments/*/")) == before
    works(run)


def test_nothing_writes_to_a_folder_after_its_install_has_failed(tmp_path, cache, run):
    lock = parse_lock(next(iter(works(run).json["locks"].values())), "the run")
    packages = [
        each.model_copy(update={"sha256": "0" * 64}) if each.name == "readline" else each
        for each in lock.conda
    ]
    with pytest.raises(Fault, match="hash mismatch"):
        conda.install(packages, lock.request.platform, folder := tmp_path / "half")
    shutil.rmtree(folder)
    time.sleep(1)
    assert not folder.exists()


@pytest.mark.parametrize("is_listening", [False, True], ids=["down", "slow"])
def test_an_index_that_does_not_answer_stops_only_what_needs_it(environment, run, is_listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if is_listening:
            silent.listen()
        index = {"UV_DEFAULT_INDEX": f"http://127.0.0.1:{silent.getsockname()[1]}/", **IMPATIENT}
        done = harness_json(*run, "--with", "toml", **index)
        assert is_no_answer(done) and "does not answer" in done.out, done
        works(run, **index)


def mounted(script):
    """A prefix that runs the command after `script`, whose mounts no one else sees."""
    isolated = [sys.executable, "-m", "harness.guest", "entry", "--isolate", "--keep-network"]
    root = ["unshare", "--map-root-user", "--mount"] if os.getuid() else []
    return [*isolated, "--attached", "--", *root, "sh", "-ec", f'{script}; exec "$@"', "sh"]


def test_a_read_only_cache_is_named(cache, environment, run):
    # Only a remount keeps flags such as nodev, which a user may not lift.
    read_only = f"mount --bind '{cache}' '{cache}'; mount -o remount,bind,ro '{cache}'"
    done = harness(*run, prefix=mounted(read_only))
    assert done.code == 3 and "cannot be written: Read-only file system" in done.err, done
    works(run)


@pytest.mark.parametrize("full", ["environments", "scratch"])
def test_a_full_disk_is_an_error(tmp_path, cache, environment, run, full):
    filling = catalogue(tmp_path / "f", "behaviours.py", {"fills_the_disk": PASS}, release=RELEASE)
    small = mounted(f"mount -t tmpfs -o size=50m none '{cache / full}'")
    done = harness_json(*filling, "--backend", "local", "--jobs", "1", prefix=small)
    assert is_no_answer(done) and ("disk is full" in done.out or "No space" in done.out), done
    works(run)


def test_a_store_on_a_full_disk_keeps_what_it_held(tmp_path, environment, run):
    store = Path(os.environ["TF_HARNESS_STORE"])
    before = stored()
    (disk := tmp_path / "disk").mkdir()
    fill = f"mount -t tmpfs -o size=1m none '{disk}'; cp '{store}' '{disk}'; "
    fill += f"head -c 2M /dev/zero > '{disk}/filler' || :"
    keep = ["sh", "-c", f"\"$@\"; code=$?; cp '{disk / store.name}' '{store}'; exit $code", "sh"]
    done = harness(*run, prefix=[*mounted(fill), *keep], TF_HARNESS_STORE=str(disk / store.name))
    assert done.code == 3 and "disk is full" in done.err, done
    assert stored() == before
    works(run)


def test_the_least_recently_used_environment_makes_room_and_can_come_back(cache, environment, run):
    its_own = next(environment.glob("lib/*/site-packages/numpy/version.py")).read_bytes()
    works(run, "--with", "numpy==1.13.3", TF_HARNESS_CACHE_BUDGET="1G")
    assert not environment.exists()
    small = (file for file in cache.glob("downloads/**/*") if file.lstat().st_size == len(its_own))
    assert not any(file.is_file() and file.read_bytes() == its_own for file in small)
    works(run)


@contextlib.contextmanager
def way_to(engine_socket, own_socket):
    """A socket that leads to the engine. All its connections drop when the block ends."""
    closing = threading.Event()

    def carry(listener):
        partners = {}
        while not closing.is_set():
            for ready in select.select([listener, *partners], [], [], 0.05)[0]:
                if ready is listener:
                    (far := socket.socket(socket.AF_UNIX)).connect(engine_socket)
                    near, _ = listener.accept()
                    partners |= {near: far, far: near}
                elif ready in partners:
                    with contextlib.suppress(OSError):
                        if data := ready.recv(1 << 16):
                            partners[ready].sendall(data)
                            continue
                    del partners[other := partners.pop(ready)]
                    ready.close()
                    other.close()
        for connection in partners:
            connection.close()

    with socket.create_server(str(own_socket), family=socket.AF_UNIX) as listener:
        (thread := threading.Thread(target=carry, args=(listener,))).start()
        try:
            yield f"unix://{own_socket}"
        finally:
            closing.set()
            thread.join()


def test_an_engine_connection_that_drops_is_an_error(tmp_path, engine, environment, run):
    table = {"fine": PASS, "hangs": PASS, "exits_well": PASS}
    held = catalogue(tmp_path / "held", "behaviours.py", table, hang_after=300, release=RELEASE)
    flags = ["--backend", "docker", "--jobs", "1", "--json", tmp_path / "held.json"]
    with contextlib.ExitStack() as stack:
        with way_to(engine.api._custom_adapter.socket_path, tmp_path / "way") as host:
            process = stack.enter_context(started(*held, *flags, DOCKER_HOST=host))
            wait_until(lambda: running_case("hangs") or process.poll() is not None)
        said, _ = process.communicate(timeout=60)
    results = json.loads((tmp_path / "held.json").read_text())["results"]
    assert [cell["outcome"] for cell in results] == ["pass", "error", "error"], said
    assert process.returncode == 3
    wait_until(lambda: not running_case("hangs"), seconds=30)
    works(run, "--backend", "docker")
