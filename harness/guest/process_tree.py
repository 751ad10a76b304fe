"""The tree of processes that a case started: find them, measure and time them, and end them all.

That includes those that left its process group.
"""

import contextlib
import ctypes
import glob
import os
import re
import signal
import sys
import time
from typing import Any, Dict, List, Tuple

from . import journal

_PR_SET_CHILD_SUBREAPER = 36
_KILL_ON_JOB_CLOSE = 0x2000
_BASIC_ACCOUNTING = 1
_EXTENDED_LIMIT_INFORMATION = 9
_ALL_ACCESS = 0x1FFFFF

_MEMORY_SAMPLE = 0.2
_NANOSECOND = 1e-9
_STARVATION_SAMPLE = 0.5
_STARVED = 0.25  # The share of its time that a case must lose for a timeout to prove nothing.
_MOST_PATIENCE = 10  # Times the timeout.


def adopt_orphans() -> None:
    """On Linux a daemon then stays our descendant, where `end_descendants` finds it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_descendants() -> None:
    if sys.platform == "linux":
        give_up = time.monotonic() + 20
        while time.monotonic() < give_up:
            found = descendants()
            if not found:
                return
            for process in found:
                with contextlib.suppress(OSError):
                    os.kill(process, signal.SIGKILL)
            collect_ended()
            time.sleep(0.005)


def collect_ended() -> Dict[int, int]:
    """The exit code of each orphan that has ended, and that nobody waited for."""
    codes: Dict[int, int] = {}
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):
            ended, status = os.waitpid(-1, os.WNOHANG)
            while ended:
                codes[ended] = journal.exit_code(status)
                ended, status = os.waitpid(-1, os.WNOHANG)
    return codes


def descendants() -> List[int]:
    children: Dict[int, List[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            parent = int(file.read().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(name))
    found = children.pop(os.getpid(), [])
    for process in found:
        found.extend(children.pop(process, []))
    return found


if sys.platform == "win32":

    class Family:
        """A process and all that it starts, as a job object."""

        def __init__(self, process: int) -> None:
            self._kernel = ctypes.WinDLL("kernel32")
            self._job = self._kernel.CreateJobObjectW(None, None)
            limits = (ctypes.c_uint32 * 36)()
            limits[4] = _KILL_ON_JOB_CLOSE
            self._kernel.SetInformationJobObject(
                self._job, _EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits)
            )
            self._leader = self._kernel.OpenProcess(_ALL_ACCESS, False, process)
            self._kernel.AssignProcessToJobObject(self._job, self._leader)

        def used(self) -> Tuple[float, int]:
            """CPU seconds, and the peak of memory. Wine counts neither for a job."""
            times, limits, counters = ((ctypes.c_uint64 * size)() for size in (6, 18, 9))
            for kind, into in ((_BASIC_ACCOUNTING, times), (_EXTENDED_LIMIT_INFORMATION, limits)):
                size = ctypes.sizeof(into)
                self._kernel.QueryInformationJobObject(self._job, kind, into, size, None)
            self._kernel.K32GetProcessMemoryInfo(self._leader, counters, ctypes.sizeof(counters))
            user, kernel, peak_of_job, peak_working_set = *times[:2], limits[17], counters[1]
            return (user + kernel) / 1e7, peak_of_job or peak_working_set

        def end(self) -> None:
            self._kernel.TerminateJobObject(self._job, 1)
            for handle in (self._job, self._leader):
                self._kernel.CloseHandle(handle)

else:

    class Family:
        """A process that leads its own group, and all that it starts."""

        def __init__(self, process: int) -> None:
            self._leader = process

        def end(self) -> None:
            with contextlib.suppress(OSError):
                os.killpg(self._leader, signal.SIGKILL)
            end_descendants()


class Gauge:
    """Adds up what the whole tree uses. `case.Meter` tells how much of it went on imports."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self._began = self._sampled = self._exited = time.monotonic()
        self._cpu_before = self._cpu_at_exit = _cpu_of_children()
        self._cpu_of_job = 0.0
        self._peak = self._peak_of_import = 0

    def sample(self) -> None:
        if sys.platform == "win32":
            self._cpu_of_job, peak = self._family.used()
            self._peak = max(self._peak, peak)
        elif sys.platform == "linux" and time.monotonic() - self._sampled > _MEMORY_SAMPLE:
            self._sampled = time.monotonic()
            self._peak = max(self._peak, _memory_of_tree())

    def still_loading(self) -> None:
        """As was learnt after the last sample, all of which is therefore the import's."""
        self._peak_of_import = self._peak

    def exited(self) -> None:
        """The case's own process has, though others that it started may live on."""
        self._exited, self._cpu_at_exit = time.monotonic(), _cpu_of_children()
        self.sample()

    def usage(self, record: Dict[str, Any]) -> Dict[str, Any]:
        """Once all have ended. One that crashed, or replaced itself, has not told its total."""
        import_wall, import_cpu, import_peak = record.get("imports", (0, 0, 0))
        wall, cpu, peak = self._exited - self._began, self._cpu_at_exit - self._cpu_before, 0
        if "spent" in record and "replaced" not in record:
            wall, cpu, peak = record["spent"]
        cpu = max(cpu + _cpu_of_children() - self._cpu_at_exit, self._cpu_of_job)
        import_peak = import_peak or self._peak_of_import
        return {
            "seconds": round(max(wall - import_wall, 0), 4),
            "cpu_seconds": round(max(cpu - import_cpu, 0), 4),
            "peak_bytes": int(max(peak, self._peak, import_peak)),
            "import_seconds": round(import_wall, 4),
            "import_cpu_seconds": round(import_cpu, 4),
            "import_bytes": int(import_peak),
            "saw_import": "importing" in record,
        }


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _memory_of_tree() -> int:
    """All of the largest process, and what each other has written. Forks share the rest."""
    sizes = sorted((_bytes(process, "status", "VmRSS"), process) for process in descendants())
    if not sizes:
        return 0
    resident, largest = sizes.pop()
    others = sum(_bytes(process, "smaps_rollup", "Private_Dirty") for _, process in sizes)
    return max(resident + others, _bytes(largest, "status", "VmHWM"))


def _bytes(process: int, file: str, field: str) -> int:
    with contextlib.suppress(OSError), open(f"/proc/{process}/{file}", "rb") as opened:
        found = re.search(field.encode() + rb":\s+(\d+) kB", opened.read())
        return int(found.group(1)) * 1024 if found else 0
    return 0


class Clocks:
    """Times a case, and tells one that hangs from one that the machine starves of CPU.

    Two clocks run in turn: one while Python starts and imports TensorFlow, one for the case.
    """

    def __init__(self, job: Dict[str, Any]) -> None:
        self.seconds = 0.0
        self._job = job
        self._loading = self._lost = self._unsampled = self._unsampled_own = 0.0
        self._threads: Dict[str, Tuple[int, int]] = {}

    def advance(self, step: float, is_loading: bool) -> None:
        self._unsampled += step
        if is_loading:
            self._loading += step
        else:
            self.seconds += step
            self._unsampled_own += step
        if self._unsampled > _STARVATION_SAMPLE:
            self._lost += self._share_lost(self._unsampled) * self._unsampled_own
            self._unsampled = self._unsampled_own = 0.0

    def have_run_out(self) -> bool:
        """A patient job is not charged for the time in which it was starved."""
        charged = self.seconds - self._lost if self._job["patient"] else self.seconds
        longest = max(charged, self.seconds / _MOST_PATIENCE)
        return bool(longest >= self._job["timeout"] or self._loading >= self._job["import_timeout"])

    def was_starved(self) -> bool:
        return bool(self.seconds - self._lost < self._job["timeout"] * (1 - _STARVED))

    def _share_lost(self, seconds: float) -> float:
        """Of the `seconds` since the last call, in which the case wanted a processor and had none.

        Threads that wait for each other lose nothing.
        """
        if not os.path.exists("/proc/self/schedstat"):
            # macOS tells only the load of the whole machine, and Windows not even that.
            load: float = os.getloadavg()[0] if hasattr(os, "getloadavg") else 0.0
            return 1 - 1 / max(load / (os.cpu_count() or 1), 1)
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
    for process in descendants():
        for path in glob.glob(f"/proc/{process}/task/*/schedstat"):
            with contextlib.suppress(OSError, ValueError), open(path) as file:
                ran, waited, _ = map(int, file.read().split())
                found[path] = ran, waited
    return found
