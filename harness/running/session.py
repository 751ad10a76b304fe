"""What is held open while a request is worked on."""

import contextlib
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass

from harness.backends.choice import Backends
from harness.config.options import Options
from harness.environments import space
from harness.environments.index import Index
from harness.environments.locks import Locks
from harness.environments.scratch import Scratch, open_scratch
from harness.environments.uv import Uv
from harness.errors import UsageError
from harness.judging import masking
from harness.planning.planner import Planner
from harness.planning.request import Request, check
from harness.planning.snapshot import Snapshots
from harness.results.store import Store, open_store
from harness.running.observer import Observer
from harness.sites.machine import Machine
from harness.sites.protocol import Site


@dataclass(frozen=True)
class Session:
    options: Options
    planner: Planner
    snapshots: Snapshots
    locks: Locks
    site: Site
    store: Store
    observer: Observer


@contextlib.contextmanager
def open_session(request: Request, observer: Observer | None) -> Iterator[Session]:
    observer = observer or Observer()
    checked = check(request)
    space.budget()  # A wrong one is refused before anything runs.
    for line in checked.requirements.left_out:
        observer.note(f"Left out {line}.")
    for name, value in checked.options.secrets.items():
        if 0 < len(value) < masking.SHORTEST:
            observer.note(f"The value of {name} is too short to be masked in logs.")
    options, uv = checked.options, Uv(checked.requirements.indexes)
    locks = Locks([checked.locks], Index(observer.note, uv), observer.note)
    with (
        open_store() as store,
        open_scratch() as scratch,
        _open_site(options, observer, scratch, uv) as site,
    ):
        planner = Planner(checked, site, locks, store, observer.note)
        yield Session(options, planner, Snapshots(scratch, options), locks, site, store, observer)


def _open_site(
    options: Options, observer: Observer, scratch: Scratch, uv: Uv
) -> contextlib.AbstractContextManager[Site]:
    if options.scheduler is None:
        backends = Backends(
            options.backend, observer.note, options.memory, has_data=bool(options.data)
        )
        return contextlib.nullcontext(Machine(backends, options, scratch, uv))
    if not importlib.util.find_spec("distributed"):
        raise UsageError("--scheduler needs Dask. Install the extra: pip install '.[cluster]'")
    from harness.sites.cluster.client import open_cluster

    return open_cluster(options.scheduler, options, scratch, observer.note)
