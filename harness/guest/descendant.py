"""Watch a Python that a case has started, however many shells and Pythons lie between them.

Like `case`, this imports no module that a file beside the script could be meant to replace.
"""

import os
import sys

from . import journal, watching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NESTED = "TF_HARNESS_NESTED"
_signal = __import__("_signal")
# These may tell nobody how a program ended, as a shell does not behind a pipe.
_SILENT = ("sh", "bash", "dash", "zsh", "ksh", "busybox", "make", "time", "timeout", "xargs")


def watch() -> None:
    is_first = _NESTED not in os.environ
    os.environ[_NESTED] = "1"
    if sys.platform == "linux" and (os.environ.pop(watching.IN_SYSTEM, "") or _has_silent_parent()):
        _get_attendant()
    watching.watch_descendant(with_tests=is_first)
    if is_first:
        journal.add("started", os.getpid())
        _note_exception()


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
            if number in watching.STOPPING:
                journal.add("signalled", child, number)
            if os.path.exists(f"/proc/{child}"):
                os.kill(child, number)

        for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM"):
            _signal.signal(getattr(_signal, name), pass_on)
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {held}:
            os.closerange(descriptor, descriptor + 1)  # Or its pipes would outlast its use of them.
        code = watching.exit_code(os.waitpid(child, 0)[1])
        journal.add("ended", child, code)
        if code < 0:
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            if -code != _signal.SIGKILL:
                _signal.signal(-code, _signal.SIG_DFL)
            os.kill(os.getpid(), -code)
        os._exit(code)
