"""The workers that a cluster has now, and what each says that it can run."""

import collections
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from harness import __version__, logs
from harness.config.platforms import Device
from harness.config.recipe import Recipe
from harness.config.releases import Exact
from harness.errors import Fault, Unavailable
from harness.sites.cluster import worker
from harness.sites.cluster.worker import Declaration, Terms
from harness.sites.protocol import Placement

_FRESH_SECONDS = 2.0


@dataclass
class Member:
    address: str
    threads: int
    declared: Declaration
    offers: dict[tuple[Recipe, Device], Placement | Exception] = field(default_factory=dict)
    recipes: set[Recipe] = field(default_factory=set)
    """Those that it has been sent, and so has installed."""


class Roster:
    def __init__(self, client: Any, terms: Terms, notify: Callable[[str], None]) -> None:
        self._client = client
        self._terms = terms
        self._notify = notify
        self._known: dict[str, Member | None] = {}
        self._asked = float("-inf")

    def members(self) -> list[Member]:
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
        return [member for member in self._known.values() if member]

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

    def able(self, recipe: Recipe, device: Device) -> dict[Placement, list[Member]]:
        """The workers that can run it, by how they would. Raises Unavailable if none can."""
        found = collections.defaultdict(list)
        refusals = []
        for member in self.members():
            offered = self._offer(member, recipe, device)
            if isinstance(offered, Placement):
                found[replace(offered, recipe=recipe)].append(member)
            else:
                refusals.append(str(offered))
        if found:
            return found
        if "no GPU" in refusals:
            raise Unavailable("no GPU")
        raise Unavailable(f"no worker can take it: {min(refusals, default='the cluster has none')}")

    def _offer(self, member: Member, recipe: Recipe, device: Device) -> Placement | Exception:
        """The question leaves out what cannot change the answer, so that it is asked less often."""
        asked = Recipe(Exact(recipe.version), recipe.platform, recipe.cuda, image=recipe.image)
        if (asked, device) not in member.offers:
            member.offers[asked, device] = self._ask(member.address, worker.offer, asked, device)
        return member.offers[asked, device]

    def _enrol(self, address: str, threads: int) -> Member | None:
        declared = self._ask(address, worker.declare)
        if isinstance(declared, Declaration) and declared.harness == __version__:
            gpus = f", {len(declared.gpus)} GPUs" * bool(declared.gpus)
            self._notify(f"Worker {address}: {declared.platform}, {threads} at once{gpus}.")
            return Member(address, threads, declared)
        why = f"it has {declared.harness}" if isinstance(declared, Declaration) else declared
        self._notify(logs.one_line(f"Worker {address} cannot run tf-harness {__version__}: {why}"))
        return None

    def _ask(self, address: str, question: Callable[..., object], *arguments: object) -> Any:
        """The answer, or the exception that came in its place."""
        try:
            return self._client.run(question, self._terms, *arguments, workers=[address])[address]
        except Exception as error:
            return error
