"""Which worker and card a cell gets. The workers' own code answers, through a made-up client."""

import asyncio
import dataclasses
import pickle
import types
from pathlib import Path

import pytest
from packaging.version import Version

from harness.engine.backends import gpus
from harness.engine.config.column import Column
from harness.engine.config.options import BackendChoice, Options
from harness.engine.config.platforms import Device, Platform
from harness.engine.config.releases import CondaForge, Exact, Vendor, Wheel
from harness.engine.config.sources import Indexes
from harness.engine.planning.jobs import Job
from harness.engine.planning.plan import Placement
from harness.engine.sites import cluster_workers
from harness.engine.sites.cluster import Cluster
from harness.engine.sites.protocol import Seat
from harness.errors import Fault, Unavailable
from tests.cards import A100, BLACKWELL, T4, V100, lock_with
from tests.driver import x86_only
from tests.unit.engine.environments.test_kernels import fat_binary, wheel_with

pytestmark = x86_only


@pytest.fixture
def cluster(monkeypatch):
    def of(workers):
        def run(question, *arguments, **where):
            (address,) = where["workers"]
            with monkeypatch.context() as there:
                for module in (gpus, cluster_workers):
                    there.setattr(module, "host_cards", lambda: workers[address])
                return {address: asyncio.run(question(*arguments))}

        client = types.SimpleNamespace(
            status="running", run=run, nthreads=lambda: dict.fromkeys(workers, 4)
        )
        scratch = types.SimpleNamespace(owner="run")
        return Cluster(client, Options(backend=BackendChoice.LOCAL), scratch, print, Indexes())

    return of


def on_a_gpu(release):
    release = Exact(Version(release)) if isinstance(release, str) else release
    return Column(release, Platform.LINUX_X86_64, "tested", device=Device.GPU)


def seats(site, release, lock=None):
    placement = site.place(on_a_gpu(release))
    site.install(placement, lock or lock_with())
    return list(iter(lambda: site.take_seat(placement), None))


def test_a_cell_waits_for_a_card_that_suits_it(cluster):
    site = cluster({"a": [A100], "b": [dataclasses.replace(A100, uuid="GPU-other"), T4], "c": []})
    assert seats(site, "2.2.0") == [Seat(T4.uuid, "b")]
    assert seats(site, "2.16.1") == [Seat(A100.uuid, "a"), Seat("GPU-other", "b")]


def test_the_reason_for_a_skip_is_the_card_and_not_a_worker_without_one(cluster):
    with pytest.raises(Unavailable, match="no machine code for the NVIDIA A100"):
        seats(cluster({"a": [A100], "b": []}), "2.2.0")


def test_a_users_wheel_is_judged_by_its_own_code(cluster, tmp_path):
    file = wheel_with(tmp_path, fat_binary(4096, (2, 120)))
    own = Wheel(file.rename(tmp_path / "tensorflow-2.19.1-cp311-cp311-linux_x86_64.whl"))
    assert seats(cluster({"a": [T4, BLACKWELL]}), own) == [Seat(BLACKWELL.uuid, "a")]


def test_a_build_of_conda_forge_is_not_judged_as_the_published_wheel(cluster):
    build = CondaForge("tensorflow=2.19.1", Version("2.19.1"))
    assert seats(cluster({"a": [BLACKWELL]}), build) == [Seat(BLACKWELL.uuid, "a")]


def test_the_locked_cudnn_chooses_among_the_cards(cluster):
    lock = lock_with(version="9.12.0.46")
    assert seats(cluster({"a": [V100, T4]}), "2.20.0", lock) == [Seat(T4.uuid, "a")]
    with pytest.raises(Unavailable, match=r"cuDNN 9\.12"):
        seats(cluster({"a": [V100]}), "2.20.0", lock)


def test_losing_the_only_card_that_suits_is_an_error_and_not_a_skip(cluster):
    site = cluster(workers := {"a": [A100], "b": [T4]})
    placement = site.place(on_a_gpu("2.2.0"))
    del workers["b"]
    site._workers.forget()
    site._workers.usable()
    site.install(placement, lock_with())
    with pytest.raises(Fault, match="no worker that remains"):
        site.take_seat(placement)


def test_a_result_is_not_reused_on_a_cluster_with_other_cards(cluster):
    def setting(card):
        site = cluster({"a": [card]})
        return site.prepare(site.place(on_a_gpu("2.16.1")))

    assert setting(T4) == setting(dataclasses.replace(T4, uuid="GPU-other")) != setting(A100)


@pytest.mark.parametrize("release", [Wheel(Path("own.whl")), Vendor("tf-theirs", Version("2.16"))])
def test_a_batch_travels_with_no_path_and_keeps_whose_build_it_is(release):
    placement = Placement(Column(release, Platform.LINUX_X86_64), "local", True)
    jobs = [Job(Path("files"), "a.py", inputs=Path("made")), Job(Path("files"), "b.py")]
    direct = {"0" * 64: Path("direct.whl")}
    batch = cluster_workers.RemoteBatch(placement, None, Seat(), jobs, direct, Indexes(), False)
    sent = batch.with_paths(str)
    assert b"pathlib" not in pickle.dumps(sent)
    assert sent.with_paths(Path) == batch
