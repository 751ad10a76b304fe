"""The workers that a cluster has now, and what each says that it can run."""

import collections
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from harness import __version__, logs
from harness.engine.backends.gpus import Card
from harness.engine.config.column import Column
from harness.engine.config.releases import Exact
from harness.engine.planning.plan import Placement
from harness.engine.sites.cluster.remote import WorkerFacts, WorkerOptions, declare, offer
from harness.errors import Fault, Unavailable, Uncontained

_FRESH_SECONDS = 2.0


@dataclass
class Worker:
    address: str
    threads: int
    facts: WorkerFacts
    offers: dict[Column, Placement | Exception] = field(default_factory=dict)
    columns: set[Column] = field(default_factory=set)
    """Those that it has been sent, and so has installed."""


class Workers:
    def __init__(self, client: Any, options: WorkerOptions, notify: Callable[[str], None]) -> None:
        self._client = client
        self._options = options
        self._notify = notify
        self._known: dict[str, Worker | None] = {}
        self._asked = float("-inf")
        self.cards: tuple[Card, ...] = ()
        """Of every worker that it has had."""

    def usable(self) -> list[Worker]:
        """Workers may join and leave during a run."""
        if time.monotonic() - self._asked > _FRESH_SECONDS:
            threads = self.present()
            self._known = {
                address: self._known[address]
                if address in self._known
                else self._enrol(address, count)
                for address, count in sorted(threads.items())
            }
            self._asked = time.monotonic()
        return [worker for worker in self._known.values() if worker]

    def present(self) -> dict[str, int]:
        """Each worker's threads, by address."""
        if self._client.status != "running":
            raise Fault("the connection to the Dask scheduler was lost")
        try:
            return dict(self._client.nthreads())
        except Exception as error:  # Dask raises bare ones too.
            raise Fault("the connection to the Dask scheduler was lost") from error

    def forget(self) -> None:
        self._asked = float("-inf")

    def able(self, column: Column) -> dict[Placement, list[Worker]]:
        """The workers that can run it, by how they would. Raises Unavailable if none can."""
        found = collections.defaultdict(list)
        refusals: list[Exception] = []
        for worker in self.usable():
            offered = self._offer(worker, column)
            if isinstance(offered, Placement):
                found[replace(offered, column=column)].append(worker)
            else:
                refusals.append(offered)
        if found:
            return found
        if refused := next((each for each in refusals if isinstance(each, Uncontained)), None):
            raise refused
        reasons = set(map(str, refusals)) - {"no GPU"}
        if refusals and not reasons:
            raise Unavailable("no GPU")
        raise Unavailable(f"no worker can take it: {min(reasons, default='the cluster has none')}")

    def _offer(self, worker: Worker, column: Column) -> Placement | Exception:
        """The question leaves out what cannot change the answer, so that it is asked less often."""
        asked = replace(
            column, release=Exact(column.version), requirements=(), project=None, lock=None
        )
        if asked not in worker.offers:
            worker.offers[asked] = self._ask(worker.address, offer, asked)
        return worker.offers[asked]

    def _enrol(self, address: str, threads: int) -> Worker | None:
        facts = self._ask(address, declare)
        if isinstance(facts, WorkerFacts) and facts.harness == __version__:
            gpus = f", {len(facts.cards)} GPUs" if facts.cards else ""
            self._notify(f"Worker {address}: {facts.platform}, {threads} at once{gpus}.")
            self.cards += facts.cards
            return Worker(address, threads, facts)
        why = f"it has {facts.harness}" if isinstance(facts, WorkerFacts) else facts
        self._notify(logs.one_line(f"Worker {address} cannot run tf-harness {__version__}: {why}"))
        return None

    def _ask(self, address: str, question: Callable[..., object], *arguments: object) -> Any:
        """The answer, or the exception that came in its place."""
        try:
            return self._client.run(question, self._options, *arguments, workers=[address])[address]
        except Exception as error:
            return error
