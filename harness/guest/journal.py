"""A file to which every process of a case adds how it, or a child of its own, has ended.

Like `case`, this imports no module that a file beside the script could be meant to replace.
"""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Dict, Iterator, List, Optional, Set

PATH = "TF_HARNESS_JOURNAL"
LINE = "TF_HARNESS_LINE"
"""Set for all that a notebook's shell line starts, to the number of that line."""

_signal = __import__("_signal")
_FATAL = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGKILL", "SIGSEGV")
FATAL_BY_CODE = {-getattr(_signal, name): name for name in _FATAL if hasattr(_signal, name)}
# What Windows gives as the exit code where other systems send a signal.
WINDOWS_CRASHES = {
    0xC0000005: "SIGSEGV",
    0xC00000FD: "SIGSEGV",
    0xC000001D: "SIGILL",
    0xC0000094: "SIGFPE",
    0xC0000409: "SIGABRT",
}

_open = open  # A test may replace it, or clear the variables.
_line = os.environ.get(LINE, "")
path = os.environ.get(PATH, "")


def keep_at(file: str) -> None:
    """For this process, and those that it starts."""
    global path
    path = os.environ[PATH] = file


def add(kind: str, process: int, text: object = "") -> None:
    """The kinds are those of `JournalEntry`."""
    fields = (kind, str(process), _line, str(text).replace("\n", "\r"))
    try:
        with _open(path, "ab", buffering=0) as file:
            file.write("\t".join(fields).encode("utf-8", "backslashreplace") + b"\n")
    except OSError:  # The case may have filled the disk, or have become another user.
        pass


def exit_code(status: int) -> int:
    """Of a status from `wait`. As in `subprocess`, a signal is negative."""
    return -(status % 128) or status >> 8


def crash(code: int) -> "Optional[str]":
    """The signal behind an exit code. A shell passes one on as 128 more than its number."""
    is_passed_on = 128 < code < 160 and code != 128 + 9  # `timeout` gives that of its own accord.
    return FATAL_BY_CODE.get(128 - code if is_passed_on else code) or WINDOWS_CRASHES.get(code)


class JournalEntry:
    """
    | Kind        | The process                                       | Text          |
    | `ended`     | was waited for                                    | Its exit code |
    | `joined`    | the same, by `multiprocessing`                    | Its exit code |
    | `signalled` | was sent a signal; -1 stands for a group          | Its number    |
    | `attended`  | has an attendant, or is one                       |               |
    | `started`   | is a Python with no other between it and the case |               |
    | `raised`    | is such a one, and an exception ended it          | The exception |
    | `tested`    | is such a one or the case, and a test failed      | The exception |
    | `kills`     | is a notebook, and one of its lines runs `kill`   |               |
    | `command`   | is a notebook's shell, and a command failed       | Its exit code |
    """

    def __init__(self, kind: str, process: int, line: str, text: str) -> None:
        self.kind, self.process, self.line, self.text = kind, process, line, text

    @property
    def code(self) -> int:
        return int(self.text) if self.kind in ("ended", "joined") else 0

    @property
    def death(self) -> "Optional[str]":
        """A signal's name, or for Python's exit code after an exception, `worker` or `exit`.

        Other codes and signals are ordinary ways for a child to answer, or to be stopped.
        """
        if self.code == 1:
            return "worker" if self.kind == "joined" else "exit"
        return crash(self.code)


class Tail:
    """Reads each line of a growing file once, so that watching a case takes little from it."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._done = 0

    def new_lines(self) -> "Iterator[bytes]":
        try:
            with _open(self._file, "rb") as file:
                file.seek(self._done)
                for line in file:
                    if not line.endswith(b"\n"):  # It is half written.
                        return
                    self._done += len(line)
                    yield line[:-1]
        except OSError:
            return


class JournalReader:
    def __init__(self, file: str = "") -> None:
        self._tail = Tail(file or path)
        self._sent: Dict[int, Set[int]] = {}
        self.attended: Set[int] = set()
        self.has_kill_line = False

    def news(self) -> "List[JournalEntry]":
        """Since the last call, without the endings that the case itself asked for."""
        entries = []
        for line in self._tail.new_lines():
            try:
                kind, process, *rest = line.decode("utf-8", "replace").split("\t", 3)
                entry = JournalEntry(kind, int(process), rest[0], rest[1].replace("\r", "\n"))
                if kind == "signalled":
                    self._sent.setdefault(entry.process, set()).add(int(entry.text))
                elif kind == "attended":
                    self.attended.add(entry.process)
                elif kind == "kills":
                    self.has_kill_line = True
                elif not self.was_asked_for(entry):
                    entries.append(entry)
            except (ValueError, IndexError):  # A full disk cut it short.
                continue
        return entries

    def was_asked_for(self, entry: JournalEntry) -> bool:
        sent = self._sent.get(entry.process, set())
        if entry.code < 0:
            return -entry.code in sent | self._sent.get(-1, set())
        return bool(sent) and entry.kind != "started"
