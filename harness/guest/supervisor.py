"""Run a batch's cases one after another, and tell the host what each printed and how it ended."""

import ast
import contextlib
import functools
import glob
import hashlib
import json
import os
import signal
import sys
import threading
import time
from typing import Any, Dict, List, Optional

from . import journal, starting, strays
from .case import JOURNAL_SUFFIX
from .channel import Channel
from .clocks import Clocks
from .sidecar import Sidecar, start_services
from .starting import Child, Job
from .usage import Gauge
from .workspace import MOST_BYTES, MOST_FILES, Workspace

_TICK = 0.01
_HEARTBEAT = 0.25
_TOLD = (b'"collected"}\n', b'"started"}\n')


def main(arguments: List[str]) -> None:
    inputs, work = map(os.path.abspath, arguments)
    with open(os.path.join(inputs, "batch.json"), encoding="utf-8") as file:
        batch = json.load(file)
    channel = Channel()
    workspace = Workspace(work)
    os.environ.update(workspace.variables())
    strays.adopt_orphans()
    if sys.platform == "darwin":
        signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))
    printed_by_import = b""
    if batch["fork"]:
        printed_by_import = starting.import_tensorflow()
        workspace.keep_what_is_there()
    for job in batch["jobs"]:
        workspace.reset(job, inputs)
        starting.watch_descendants(job, workspace)
        sidecars = start_services(job, inputs, workspace, lambda: channel.send("alive"))
        channel.send("output", printed_by_import)
        if sys.platform != "win32" and batch["fork"]:
            child = starting.forked(job, workspace, channel)
        else:
            child = starting.fresh(job, workspace)
        channel.send("end", **_watch(child, sidecars, job, workspace, channel))
    os._exit(0)  # TensorFlow's exit handlers have run in each case, and are slow.


def _watch(
    child: Child, sidecars: List[Sidecar], job: Job, workspace: Workspace, channel: Channel
) -> Dict[str, Any]:
    family = strays.Family(child.pid)
    gauge, record = Gauge(family), _RecordReader(workspace.record)
    abandoned = threading.Event()
    relays = [
        threading.Thread(target=_relay, args=(event, pipe, channel, abandoned), daemon=True)
        for event, pipe in child.pipes.items()
    ]
    for relay in relays:
        relay.start()
    try:
        ending = _wait(child, job, workspace, channel, record, gauge)
        gauge.exited()
        ending["trouble"] = next(filter(None, (sidecar.trouble() for sidecar in sidecars)), None)
        orphans = strays.collect_ended()
    finally:
        family.end()
    for relay in relays:
        relay.join(timeout=30)
    abandoned.set()
    facts = record.read()
    ending.update(facts, metrics=workspace.reported_metrics(), usage=gauge.usage(facts))
    ending["deaths"] = _deaths(workspace, orphans)
    for name, path in workspace.test_notes().items():
        _send_file(channel, "tests", name, path)
    for name, path in workspace.written().items() if job["collects"] else ():
        _send_file(channel, "artifact", name, path)
    if job["records"] and ending["exit_code"] == 0:
        _send_numbers(channel, workspace)
    return ending


def _deaths(workspace: Workspace, orphans: Dict[int, int]) -> List[str]:
    reader = journal.JournalReader(workspace.record + JOURNAL_SUFFIX)
    entries = reader.news()
    for process in orphans.keys() - reader.attended:  # Their attendants tell of those.
        orphan = journal.JournalEntry("ended", process, "", str(orphans[process]))
        # A shell's `kill` does not tell whom it kills, and the shell may end before its victim.
        is_victim = reader.has_kill_line and orphan.death == "SIGKILL"
        if not (is_victim or reader.was_asked_for(orphan)):
            entries.append(orphan)
    return sorted(set(filter(None, (entry.death for entry in entries))))


def _send_numbers(channel: Channel, workspace: Workspace) -> None:
    room, rest = MOST_BYTES, hashlib.sha256()
    files = workspace.numeric_files()
    for number, (name, path) in enumerate(files):
        with contextlib.suppress(PermissionError), open(path, "rb") as file:
            size = os.path.getsize(path)
            if number < MOST_FILES and size <= room:
                room -= size
                channel.send("numbers", file.read(), name=name)
                continue
            digest = hashlib.sha256() if number < MOST_FILES else rest
            for data in iter(functools.partial(file.read, 1 << 24), b""):
                digest.update(data)
                channel.send("alive")
            if number < MOST_FILES:
                channel.send("numbers", name=name, digest=digest.hexdigest())
    if len(files) > MOST_FILES:
        channel.send("numbers", name="the rest of its files", digest=rest.hexdigest())


def _send_file(channel: Channel, event: str, name: str, path: str) -> None:
    with open(path, "rb") as file:
        channel.send(event, name=name)
        for data in iter(functools.partial(file.read, 1 << 20), b""):
            channel.send(event, data, name=name)


def _relay(event: str, output: int, channel: Channel, abandoned: threading.Event) -> None:
    with open(output, "rb", buffering=0) as pipe, contextlib.suppress(BrokenPipeError):
        for data in iter(lambda: pipe.read(1 << 20), b""):
            if not abandoned.is_set():
                channel.send(event, data)


def _wait(
    child: Child,
    job: Job,
    workspace: Workspace,
    channel: Channel,
    record: "_RecordReader",
    gauge: Gauge,
) -> Dict[str, Any]:
    clocks = Clocks(job)
    follower = _Follower(workspace.tests)
    silent = 0.0
    disk_full = False  # Whoever fills it may clear it again before the end.
    before = time.monotonic()
    code = child.poll()
    while code is None and not clocks.have_run_out():
        time.sleep(_TICK)
        now = time.monotonic()
        step, before = min(now - before, 5.0), now  # A machine that slept did not hang.
        gauge.sample()
        facts = record.read()
        is_loading = bool(facts.get("importing") or not facts.get("started"))
        clocks.advance(step, is_loading)
        if is_loading:
            gauge.still_loading()
        disk_full = disk_full or workspace.is_full()
        silent += step
        if silent > _HEARTBEAT:
            news = follower.news()
            channel.send("testing" if news else "alive", **(news or {}))
            silent = 0.0
        code = child.poll()
    name = _signal_name(code)
    return {
        "seconds": clocks.seconds,
        "exit_code": None if name else code,
        "signal": name,
        "timed_out": code is None,
        "starved": code is None and clocks.was_starved(),
        "disk_full": disk_full or workspace.is_full(),
    }


def _signal_name(code: Optional[int]) -> Optional[str]:
    if code is None or code >= 0:
        return journal.WINDOWS_CRASHES.get(code or 0)
    try:
        return signal.Signals(-code).name
    except ValueError:
        return f"SIG{-code}"


class _RecordReader:
    """Each line is parsed once, so that watching a case takes little from it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._done = 0
        self._facts: Dict[str, Any] = {}

    def read(self) -> Dict[str, Any]:
        # The last line may be half written.
        with contextlib.suppress(OSError, SyntaxError, ValueError), open(self._path, "rb") as file:
            file.seek(self._done)
            for line in (line for line in file if line.endswith(b"\n")):
                self._facts.update(ast.literal_eval(line.decode()))
                self._done += len(line)
        return self._facts


class _Follower:
    """Reads a suite's notes while it runs, to tell how far it is."""

    def __init__(self, folder: str) -> None:
        self._pattern = os.path.join(glob.escape(folder), "*.notes")
        self._read: Dict[str, int] = {}
        self._collected: Dict[str, int] = {}  # By file, since each of xdist's workers collects all.
        self._started = 0

    def news(self) -> Optional[Dict[str, Any]]:
        """The test that started last, unless it is the same as before."""
        newest = None
        for path in glob.glob(self._pattern):
            with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
                file.seek(self._read.setdefault(path, 0))
                for line in (line for line in file if line.endswith(b"\n")):
                    self._read[path] += len(line)
                    note = json.loads(line.decode()) if line.endswith(_TOLD) else {}
                    if note.get("event") == "collected":
                        self._collected[path] = self._collected.get(path, 0) + 1
                    elif note and not note.get("is_collector"):
                        self._started += 1
                        newest = note["test"]
        if newest is None:
            return None
        total = max(self._collected.values(), default=self._started)
        return {"number": min(self._started, total), "total": total, "test": newest}
