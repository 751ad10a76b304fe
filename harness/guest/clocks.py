"""Time a case, and tell one that hangs from one that the machine starves of CPU."""

import contextlib
import glob
import os
from typing import Dict, Tuple

from . import strays
from .starting import Job

_NANOSECOND = 1e-9
_SAMPLE = 0.5
_STARVED = 0.25  # The share of its time that a case must lose for a timeout to prove nothing.
_MOST_PATIENCE = 10  # Times the timeout.


class Clocks:
    """Two run in turn: one while Python starts and imports TensorFlow, one for the case."""

    def __init__(self, job: Job) -> None:
        self.seconds = 0.0
        self._job = job
        self._loading = self._lost = self._unsampled = self._unsampled_own = 0.0
        self._starvation = _Starvation()

    def advance(self, step: float, is_loading: bool) -> None:
        self._unsampled += step
        if is_loading:
            self._loading += step
        else:
            self.seconds += step
            self._unsampled_own += step
        if self._unsampled > _SAMPLE:
            self._lost += self._starvation.share(self._unsampled) * self._unsampled_own
            self._unsampled = self._unsampled_own = 0.0

    def have_run_out(self) -> bool:
        """A patient job is not charged for the time in which it was starved."""
        charged = self.seconds - self._lost if self._job["patient"] else self.seconds
        longest = max(charged, self.seconds / _MOST_PATIENCE)
        return bool(longest >= self._job["timeout"] or self._loading >= self._job["import_timeout"])

    def was_starved(self) -> bool:
        return bool(self.seconds - self._lost < self._job["timeout"] * (1 - _STARVED))


class _Starvation:
    """How long the case wanted a processor, and had none."""

    def __init__(self) -> None:
        self._threads: Dict[str, Tuple[int, int]] = {}

    def share(self, seconds: float) -> float:
        """Of the `seconds` since the last call. Threads that wait for each other lose nothing."""
        if not os.path.exists("/proc/self/schedstat"):
            return _share_by_load()
        before, self._threads = self._threads, _ran_and_waited()
        ran = waited = 0.0
        for thread, (has_run, has_waited) in self._threads.items():
            had_run, had_waited = before.get(thread, (0, 0))
            ran += (has_run - had_run) * _NANOSECOND
            waited += (has_waited - had_waited) * _NANOSECOND
        return max(min(waited, seconds - ran), 0.0) / seconds


def _ran_and_waited() -> Dict[str, Tuple[int, int]]:
    """The first two fields of Linux's `schedstat`: time on a processor, and time in its queue."""
    found = {}
    for process in strays.descendants():
        for path in glob.glob(f"/proc/{process}/task/*/schedstat"):
            with contextlib.suppress(OSError, ValueError), open(path) as file:
                ran, waited, _ = map(int, file.read().split())
                found[path] = ran, waited
    return found


def _share_by_load() -> float:
    """macOS tells only the load of the whole machine, and Windows not even that."""
    load: float = os.getloadavg()[0] if hasattr(os, "getloadavg") else 0.0
    return 1 - 1 / max(load / (os.cpu_count() or 1), 1)
