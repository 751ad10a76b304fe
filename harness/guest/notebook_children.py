"""Run a notebook's shell lines, and tell which of the processes that it started have failed."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from typing import IO, Any, Dict, Iterator, List, Optional, Set

from . import exit_codes, journal
from .case import CaseRecord, exception_facts

Facts = Dict[str, Any]

_DOWNLOAD = re.compile(r"\b(wget|curl|gdown|gsutil|kaggle|git +clone)\b")
# Environments have no pip, where Jupyter's has.
_RUNS_PIP = re.compile(r"-m *pip\b")
_WAS_STOPPED = ("BrokenPipeError", "KeyboardInterrupt")
_KILLS = re.compile(r"\b(p?kill|killall)\b")
_SIGPIPE_UNDER_A_SHELL = 128 + 13
# bash reads this first, and then tells of a command that fails before the last, or in a pipe.
_TRAPS = f"""unset BASH_ENV
trap 'printf "command\\t0\\t${journal.LINE}\\t%s\\n" "${{PIPESTATUS[@]}}" >> "${journal.PATH}"' \
ERR EXIT
"""


class ShellLine:
    def __init__(self, text: str, cell: str) -> None:
        self.text, self.cell = text, cell
        self.code = 0
        self.captured = ""
        self.is_expected = False
        self._is_looked_at = exit_codes.shell_looks(text)

    @property
    def is_heeded(self) -> bool:
        """Whether the notebook deals with a failure in it."""
        return self.is_expected or (self._is_looked_at and not self.code)

    @property
    def name(self) -> str:
        first, *others = self.text.strip().splitlines() or [""]
        return f"`{first}{' ...' if others else ''}`"


class Children:
    def __init__(self, record: CaseRecord) -> None:
        self.cell = ""
        self._record = record
        self._reader = journal.JournalReader()
        self._reader.news()  # Those from before a restart have been judged.
        self._lines: Dict[str, ShellLine] = {}
        self._unjudged: List[ShellLine] = []
        self._pythons: Dict[int, Optional[ShellLine]] = {}
        self._stopped: Set[int] = set()
        self._has_bad_line = False
        self._traps = journal.path + ".bash"
        with open(self._traps, "w", newline="\n") as file:
            file.write(_TRAPS)

    @contextlib.contextmanager
    def line(self, text: str) -> Iterator[ShellLine]:
        """What the block starts belongs to that line."""
        number = f"{self.cell.rpartition(' ')[2]}.{len(self._lines)}"
        line = self._lines[number] = ShellLine(text, self.cell)
        self._unjudged.append(line)
        if _KILLS.search(text):
            journal.add("kills", os.getpid())
        marks = {journal.LINE: number, "BASH_ENV": os.environ.get("BASH_ENV", self._traps)}
        added = [name for name in marks if name not in os.environ]
        os.environ.update(marks)
        try:
            yield line
        finally:
            for name in added:
                os.environ.pop(name, None)

    def run(self, command: str, *, capture: bool) -> ShellLine:
        """With bash, as on Colab and wherever that is the user's shell."""
        bash = shutil.which("bash") if os.name == "posix" else None
        with self.line(command) as line, contextlib.ExitStack() as stack:
            file: Optional[IO[bytes]] = None
            if capture:
                file = stack.enter_context(tempfile.TemporaryFile())
            line.code = subprocess.call(
                command, shell=True, executable=bash, stdout=file, stderr=file
            )
            if file:
                file.seek(0)
                line.captured = file.read().decode("utf-8", "replace")
        return line

    def failure(self, code_so_far: str, code_here: str, *, is_allowed: bool) -> Optional[Facts]:
        """How the notebook ends, if a Python or a test has failed since the last call.

        `code_here` is the code that could be looking at their exit codes.
        """
        news = self._reader.news()
        lines, self._unjudged = self._unjudged, []
        for line in lines:
            line.is_expected = is_allowed or "_exit_code" in code_here
        cut_short = set()
        for entry in news:
            if entry.kind in ("started", "joined"):
                self._pythons.setdefault(entry.process, self._lines.get(entry.line))
            elif entry.kind == "raised" and entry.text.startswith(_WAS_STOPPED):
                self._stopped.add(entry.process)
                cut_short.add(entry.line)
            elif entry.kind == "command" and entry.line in self._lines.keys() - cut_short:
                self._note_bad_line(self._lines[entry.line], int(entry.text))
        for line in lines:
            self._note_bad_line(line, line.code)
        if is_allowed:
            return None
        looks = exit_codes.python_looks
        for entry in filter(self._is_failure, [*news, *self._unattended(lines)]):
            source = self._pythons.get(entry.process)
            if source:
                if not (source.is_heeded or _RUNS_PIP.search(source.text)):
                    return _facts(entry, source)
            elif entry.process == os.getpid() or (
                exit_codes.starts_processes(code_so_far) and not looks(code_here)
            ):
                return _facts(entry, None)
        return self._unwatched_crash(news)

    def _unwatched_crash(self, news: List[journal.JournalEntry]) -> Optional[Facts]:
        """Python loads nothing of ours with `-I`, say, but bash tells that it crashed."""
        for entry in news:
            line = self._lines.get(entry.line) if entry.kind == "command" else None
            if line and "python" in line.text and not line.is_heeded:
                ended = journal.JournalEntry("ended", 0, "", entry.text)
                if journal.crash(ended.code):
                    return _facts(ended, line)
        return None

    def _unattended(self, lines: List[ShellLine]) -> Iterator[journal.JournalEntry]:
        """Off Linux a line's exit code is all that is known, and only if Python is all of it."""
        for process, line in self._pythons.items():
            is_unknown = line in lines and process not in self._reader.attended
            if line and is_unknown and not re.search(r"[|&;\n]", line.text):
                yield journal.JournalEntry("ended", process, "", str(line.code))

    def _is_failure(self, entry: journal.JournalEntry) -> bool:
        if entry.process == os.getpid():
            return entry.kind == "tested"
        if entry.process not in self._pythons or entry.process in self._stopped:
            return False
        if entry.death == "SIGKILL":
            return not any(_KILLS.search(line.text) for line in self._lines.values())
        return entry.kind in ("raised", "tested") or entry.code > 0 or bool(entry.death)

    def _note_bad_line(self, line: ShellLine, code: int) -> None:
        if code in (0, _SIGPIPE_UNDER_A_SHELL):
            return
        download = _DOWNLOAD.search(line.text)
        if download:
            self._record.add(failed_download=download.group(1))
        if not (self._has_bad_line or line.is_heeded):
            self._has_bad_line = True
            self._record.add(bad_line=f"{line.name} exited with {code} ({line.cell})")


def _facts(entry: journal.JournalEntry, line: Optional[ShellLine]) -> Facts:
    """The child's ending becomes the notebook's, so that it has the same cause as in a script."""
    facts: Facts = {"cell": line.cell} if line else {}
    if line:
        sys.stderr.write(line.captured)
    if entry.kind in ("raised", "tested"):
        return dict(facts, **exception_facts(entry.text))
    facts["child"] = line.name if line else "a Python that it started"
    signal = journal.crash(entry.code)
    return dict(facts, signal=signal, exit_code=None if signal else entry.code)
