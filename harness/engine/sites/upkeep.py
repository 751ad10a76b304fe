"""Look after this machine: `doctor` tries all that a run depends on, and `clean` frees its disk."""

import collections
import contextlib
import dataclasses
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from packaging.version import Version

from harness import places
from harness.engine.backends import wine
from harness.engine.backends.choice import sign_of_engine
from harness.engine.backends.docker import Docker
from harness.engine.backends.gpus import Card, driver_trouble, host_cards, suited_minors
from harness.engine.backends.local import can_isolate
from harness.engine.config.affected_releases import spans
from harness.engine.config.platforms import host_platform
from harness.engine.environments import cache, conda, cuda, scratch
from harness.engine.environments.index import fetch_files
from harness.engine.environments.uv import Uv
from harness.engine.results.store import open_store
from harness.errors import Fault, HarnessError, Unavailable, without_credentials
from harness.files import GIGABYTE

_ONLY_WHEN_ASKED = "your own code runs only with --backend local"


@dataclass(frozen=True)
class DoctorCheck:
    subject: str
    is_fine: bool
    is_needed: bool
    detail: str

    @property
    def is_problem(self) -> bool:
        return self.is_needed and not self.is_fine


def diagnose() -> Iterator[DoctorCheck]:
    checks: list[tuple[str, bool, Callable[[], str]]] = [
        ("platform", True, host_platform),
        ("cache", True, _cache),
        ("result store", True, _store),
        ("package index", True, _index),
        ("conda-forge", True, _conda),
        ("docker backend", False, _docker),
        ("local backend", False, _local),
        ("local Wine", False, _wine),
        ("GPU", False, _gpus),
    ]
    if host_cards():
        checks.append(("GPU in Docker", False, _gpu_in_docker))
    for subject, is_needed, check in checks:
        try:
            yield DoctorCheck(subject, True, is_needed, check())
        except (HarnessError, OSError) as problem:
            yield DoctorCheck(subject, False, is_needed, str(problem))


def _cache() -> str:
    folder = places.cache()
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    free = shutil.disk_usage(folder).free / GIGABYTE
    if free < 2:
        raise Fault(f"{folder} has {free:.1f} GB free, and an environment takes about 1 GB")
    return f"{folder}: {len(cache.installed())} environments, {free:.0f} GB free"


def _store() -> str:
    with open_store():
        return str(places.store())


def _index() -> str:
    uv = Uv()
    files = fetch_files("tensorflow", uv)
    urls = without_credentials(", ".join(uv.index_urls))
    if not files:
        raise Fault(f"{urls} does not list tensorflow")
    dated = any(uploaded for _, uploaded, _ in files)
    return urls if dated else f"{urls}; it gives no upload dates, so new locks need --deps latest"


def _conda() -> str:
    packages = conda.solve("3.11", (), host_platform())
    return next(f"offers Python {each.version}" for each in packages if each.name == "python")


def _docker() -> str:
    try:
        docker = Docker(print)
    except Fault as fault:
        if sign := sign_of_engine():
            raise Unavailable(f"{fault} ({sign}); {_ONLY_WHEN_ASKED}") from fault
        raise Unavailable(f"{fault}; `auto` will use the local backend") from fault
    kept = "; environments are kept in its volumes" if docker.keeps_environments() else ""
    base = docker.images.describe_base()
    return f"engine {docker.daemon.version} for {docker.platform}{kept}; base image {base}"


def _local() -> str:
    if not can_isolate():
        raise Unavailable("it works, but here a case keeps the network and can change your files")
    return "it cuts a case's network, and makes your files read-only"


def _gpus() -> str:
    if not host_cards():
        why = driver_trouble() or "NVIDIA's driver lists none"
        raise Unavailable(f"{why}; GPU cells will be skipped")
    alike = collections.Counter(dataclasses.replace(card, uuid="") for card in host_cards())
    text = "; ".join(f"{count} x {_suited(card)}" for card, count in alike.items())
    if trouble := driver_trouble():
        raise Unavailable(f"{text}; for another card, {trouble}")
    if not any(suited_minors(card, host_platform()) for card in alike):
        raise Unavailable(text)
    return text


def _suited(card: Card) -> str:
    measured = list(map(Version, cuda.published(host_platform())))
    releases = ", ".join(spans(suited_minors(card, host_platform()), measured))
    about = "compute capability {}, driver for CUDA {}.{}".format(card.capability_text, *card.cuda)
    return f"{card.name} ({about}) suits {releases or 'no published wheel'}"


def _gpu_in_docker() -> str:
    if obstacle := Docker(print).why_no_gpu:
        raise Unavailable(f"{obstacle}; on a GPU {_ONLY_WHEN_ASKED}")
    return "the engine gives a container a GPU"


def _wine() -> str:
    if program := wine.program():
        return program
    raise Unavailable("not found; Windows builds need Windows, or Docker or Wine on Linux x86_64")


def clean(say: Callable[[str], None], *, everything: bool) -> None:
    before = cache.size()
    scratch.sweep()
    in_use = cache.remove_environments()
    is_idle = cache.remove_downloads(everything=everything)
    with contextlib.suppress(Fault):  # No engine, so nothing of ours in one.
        docker = Docker(say)
        docker.daemon.sweep()
        if everything and is_idle:
            docker.images.remove_built()
    say(f"Freed {max(before - cache.size(), 0) / GIGABYTE:.1f} GB in {places.cache()}.")
    if not is_idle:
        say(f"A run is under way, so the downloads and its environments ({in_use}) were kept.")
