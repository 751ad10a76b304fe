"""Hook into a case's Python, and each one below it, to see what output and exit codes do not tell.

Like `case`, this imports no module that a file beside the script could be meant to replace.
"""

import os
import sys

from . import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Callable, Dict, List, Optional, Set

    from .case import Meter

    Note = Callable[..., None]
    Watchers = Dict[str, Callable[[Any], None]]

_signal = __import__("_signal")
_NESTED = "TF_HARNESS_NESTED"
_IN_SYSTEM = "TF_HARNESS_IN_SYSTEM"  # Set for what `os.system` starts, which tells no process id.
_STOPPING = (1, 2, 3, 15, *(-code for code in journal.FATAL_BY_CODE))  # Signals that end a process.
_PLAIN_OPTIONS = set("-bBOqu")  # Python's options that take no value, and leave the path alone.
_RUNNING_A_TEST = ("unittest.case", "_pytest.runner")
# These may tell nobody how a program ended, as a shell does not behind a pipe.
_SILENT = ("sh", "bash", "dash", "zsh", "ksh", "busybox", "make", "time", "timeout", "xargs")


def watch_case(note: "Note", restart: "List[str]", meter: "Meter") -> None:
    """`restart` holds the arguments for Python that put a script under this watch again."""
    watchers = dict(_child_watchers(note), **_test_watchers(note))
    sys.meta_path.insert(0, _ImportWatch(note, watchers, meter))
    if os.name == "posix":
        for name in ("execv", "execve"):  # The other six call these.
            _follow_exec(name, note, restart)


def watch_descendant() -> None:
    """However many shells and Pythons lie between it and the case."""
    is_first = _NESTED not in os.environ
    os.environ[_NESTED] = "1"
    if sys.platform == "linux" and (os.environ.pop(_IN_SYSTEM, "") or _has_silent_parent()):
        _get_attendant()
    watch_children(with_tests=is_first)
    if is_first:
        journal.add("started", os.getpid())
        _note_exception()


def watch_children(*, with_tests: bool) -> None:
    if not any(isinstance(finder, _ImportWatch) for finder in sys.meta_path):
        watchers = dict(_child_watchers(_ignore), **(_test_watchers(_ignore) if with_tests else {}))
        for name in watchers.keys() & sys.modules.keys():
            watchers.pop(name)(sys.modules[name])
        sys.meta_path.insert(0, _ImportWatch(_ignore, watchers, None))


def _ignore(**_: object) -> None:
    pass


def _after(owner: object, name: str, observe: "Callable[..., None]") -> None:
    """Have `observe` see the result and the arguments of each call."""
    original = getattr(owner, name)

    def observed(*arguments: object, **options: object) -> object:
        result = original(*arguments, **options)
        observe(result, *arguments)
        return result

    replace(owner, name, observed)


def replace(owner: "Any", name: str, function: "Callable[..., object]") -> None:
    function.__name__ = name
    if owner is os:  # Pickle finds a function by these, as in `pool.map(os.system, commands)`.
        function.__module__, function.__qualname__ = "os", name
    setattr(owner, name, function)


def _child_watchers(note: "Note") -> "Watchers":
    """Put into the journal how each child ends, and each signal that is meant to end one."""

    def joined(_: None, child: "Any", *__: object) -> None:
        if child.exitcode:
            journal.add("joined", child.pid, child.exitcode)

    if os.name == "posix":
        for name in ("wait", "waitpid"):
            _after(os, name, lambda result, *_: _note_ending(*result))
        _watch_system()
        for name in ("kill", "killpg"):
            _watch_signals(name, note)
    # On Windows, and through a fork server, `multiprocessing` does not call `wait`.
    watchers: Watchers = {
        "multiprocessing.process": lambda module: _after(module.BaseProcess, "join", joined)
    }
    return watchers if os.name == "posix" else dict(watchers, subprocess=_watch_popen)


def _note_ending(process: int, status: int) -> None:
    if status and status % 128 != 127:  # That one has only been stopped.
        journal.add("ended", process, journal.exit_code(status))


def _watch_popen(module: "Any") -> None:
    """Windows has no `wait` beneath it."""

    def ended(code: "Optional[int]", child: "Any", *_: object) -> None:
        if code:
            journal.add("ended", child.pid, code)

    for name in ("wait", "poll"):
        _after(module.Popen, name, ended)
    for name in ("terminate", "kill"):
        _after(module.Popen, name, lambda _, child: journal.add("signalled", child.pid, 15))


def _watch_system() -> None:
    run = os.system

    def system(command: str) -> int:
        os.putenv(_IN_SYSTEM, "1")
        try:
            status = run(command)
        finally:
            os.unsetenv(_IN_SYSTEM)
        _note_ending(0, status)
        return status

    replace(os, "system", system)


def _watch_signals(name: str, note: "Note") -> None:
    send = getattr(os, name)

    def watched(process: int, number: int) -> None:
        if name == "kill" and process == os.getpid():
            if -number in journal.FATAL_BY_CODE:
                note(killed_itself=True)
        elif number in _STOPPING:
            journal.add("signalled", process if name == "kill" and process > 0 else -1, int(number))
        send(process, number)

    replace(os, name, watched)


def _test_watchers(note: "Note") -> "Watchers":
    """Note a failed test, which the code that ran it need not turn into a failure of its own."""
    counts: List[int] = []

    def of_unittest(result: "Any", *_: object) -> None:
        # A class whose set-up skips is listed too, but was not counted as run.
        skipped = [test for test, _ in result.skipped if hasattr(test, "_testMethodName")]
        counts.append(result.testsRun - sum(not hasattr(test, "test_case") for test in skipped))
        note(unittests=sum(counts))
        for test, traceback in [*result.errors, *result.failures][:1]:
            lines = traceback.rpartition('\n  File "')[2].splitlines()[1:] or [traceback]
            _note_failure("\n".join(line for line in lines if not line.startswith("  ")), test.id())

    def of_pytest(code: int, config: "Any" = None, *_: object) -> None:
        reporter = config and config.pluginmanager.get_plugin("terminalreporter")
        reports = getattr(reporter, "stats", {})
        for report in [*reports.get("failed", ()), *reports.get("error", ())][: 1 if code else 0]:
            place = getattr(report.longrepr, "reprcrash", None)
            error = place.message if place else str(report.longrepr).rpartition("\nE ")[2]
            _note_failure(error, report.nodeid)

    def of_doctest(result: "Any", _: object, test: "Any" = None, *__: object) -> None:
        if result.failed:
            _note_failure("an example gave another result", getattr(test, "name", "a docstring"))

    return {
        "unittest.runner": lambda module: _after(module.TextTestRunner, "run", of_unittest),
        "_pytest.main": lambda module: _after(module, "wrap_session", of_pytest),
        "doctest": lambda module: _after(module.DocTestRunner, "run", of_doctest),
    }


def _note_failure(error: str, test: str) -> None:
    """A test may itself run one that is meant to fail."""
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") not in _RUNNING_A_TEST:
        frame = frame.f_back
    if frame is None:
        error = error.strip()
        has_name = error.partition(":")[0].replace(".", "_").isidentifier()
        name = "" if has_name else "AssertionError: "
        journal.add("tested", os.getpid(), f"{name}{error}\n(in the test {test})")


def _follow_exec(name: str, note: "Note", restart: "List[str]") -> None:
    """A script that Python is asked to run stays in sight. Any other program has only its exit."""
    become, case = getattr(os, name), os.getpid()

    def followed(program: str, arguments: "List[str]", *variables: object) -> None:
        script = _place_of_script(program, arguments) if os.getpid() == case else None
        if script and arguments[script] != restart[0]:
            arguments = [*arguments[:script], *restart, *arguments[script:]]
        note(replaced=not script)
        try:
            become(program, arguments, *variables)
        finally:
            note(replaced=False)

    replace(os, name, followed)


def _place_of_script(program: str, arguments: "List[str]") -> "Optional[int]":
    if os.path.realpath(os.fsdecode(program)) == os.path.realpath(sys.executable):
        for place, word in enumerate(map(os.fsdecode, arguments[1:]), 1):
            if not (word.startswith("-") and set(word) <= _PLAIN_OPTIONS):
                return place if os.path.isfile(word) else None
    return None


class _ImportWatch:
    """Notes when TensorFlow is being imported, so that the time does not count as a hang.

    The meter is shown each import that is not part of another. Each function of `watchers` is
    given its module, once the case has imported that.
    """

    def __init__(self, note: "Note", watchers: "Watchers", meter: "Optional[Meter]") -> None:
        self._note = note
        self._watchers = watchers
        self._meter = meter
        self._sought: Set[str] = set()

    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "Optional[ModuleSpec]":
        meter = self._meter
        is_watched = name in self._watchers or (meter and name == "tensorflow")
        is_timed = meter and meter.is_waiting()
        if name in self._sought or not (is_watched or is_timed):  # Another finder may ask back.
            return None
        spec = None
        finders = list(sys.meta_path)
        self._sought.add(name)
        try:
            for finder in finders[finders.index(self) if self in finders else 0 :]:
                if spec is None and hasattr(finder, "find_spec"):
                    spec = finder.find_spec(name, path, target)
        finally:
            self._sought.discard(name)
        if spec is not None and is_watched and hasattr(spec.loader, "path"):
            self._watch(spec.loader, self._watchers.get(name))
        if spec is not None and meter and is_timed:
            meter.time_loading(spec)
        return spec

    def _watch(self, loader: "Any", watcher: "Optional[Callable[[Any], None]]") -> None:
        def exec_module(module: "ModuleType") -> None:
            del loader.exec_module
            if watcher:
                loader.exec_module(module)
                watcher(module)
                return
            self._note(importing=True)
            try:
                loader.exec_module(module)
            finally:
                self._note(importing=False)

        loader.exec_module = exec_module


def _has_silent_parent() -> bool:
    try:
        return os.path.basename(os.readlink(f"/proc/{os.getppid()}/exe")) in _SILENT
    except OSError:
        return False


def _note_exception() -> None:
    show, process = sys.excepthook, os.getpid()

    def excepthook(kind: "Any", error: BaseException, frames: "Any") -> None:
        show(kind, error, frames)
        # Qt and others call it too, and go on. Python itself calls it from no frame.
        if os.getpid() == process and sys._getframe().f_back is None:
            from .case import describe

            journal.add("raised", process, describe(error))

    sys.excepthook = excepthook


if sys.platform == "linux":

    def _get_attendant() -> None:
        """Go on in a fork. The process that the shell knows waits for it, and ends as it did.

        Nothing inside a process can see every way in which it may end.
        """
        import fcntl

        attendant = os.getpid()
        lifeline, held = os.pipe()
        is_ready, getting_ready = os.pipe()
        try:
            child = os.fork()
        except OSError:
            return
        if child:
            _attend(child, held)
        # The program may be killed as soon as it starts. So the journal must know of both
        # processes by then, and the attendant, which closes its pipes last, must pass signals on.
        for process in (os.getpid(), attendant):
            journal.add("attended", process)
        os.close(getting_ready)
        os.read(is_ready, 1)
        os.close(is_ready)
        # If the attendant is killed, the closing of its end kills us.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, _signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        os.close(held)

    def _attend(child: int, held: int) -> None:
        def pass_on(number: int, _: object) -> None:
            if number in _STOPPING:
                journal.add("signalled", child, number)
            if os.path.exists(f"/proc/{child}"):
                os.kill(child, number)

        for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM"):
            _signal.signal(getattr(_signal, name), pass_on)
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {held}:
            os.closerange(descriptor, descriptor + 1)  # Or its pipes would outlast its use of them.
        code = journal.exit_code(os.waitpid(child, 0)[1])
        journal.add("ended", child, code)
        if code < 0:
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            if -code != _signal.SIGKILL:
                _signal.signal(-code, _signal.SIG_DFL)
            os.kill(os.getpid(), -code)
        os._exit(code)
