"""Run one script as `python SCRIPT` would, and record how it ended and what it spent.

The record is apart from the script's output, so nothing that a script prints can pass for it.
This file leaves no module loaded that a file beside the script could be meant to replace.
"""

import _thread
import atexit
import gc
import os
import sys
import time

from . import hooks, journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any, Dict, Iterator, List, NoReturn, Optional, Tuple

LAUNCHER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "start.py")
JOURNAL_SUFFIX = ".journal"

_NO_SPACE = 28
_TEXT_LIMIT = 200000
_METRICS_LIMIT = 48 * 1024 * 1024
_WORTH_A_NOTE = 0.05  # Seconds. A case that crashes is known by its last note.
_MANY_MODULES = 100
_INSTALLED = tuple(os.path.join(prefix, "") for prefix in (sys.prefix, sys.base_prefix))
PROJECT = os.path.join(os.path.dirname(os.environ.get("TF_HARNESS_TESTS", "")), "case", "")
_PACKAGES = os.sep + "site-packages" + os.sep
_BYSTANDERS = ("_pytest", "pluggy", "absl", "six.py", "decorator.py", "wrapt", "IPython")

_owners: "Dict[str, Optional[str]]" = {}


class CaseRecord:
    def __init__(self, path: str) -> None:
        self._path = path
        self._process = os.getpid()
        self._open = open

    def add(self, **facts: object) -> None:
        if os.getpid() == self._process:  # A child that the script forked does not speak for it.
            with self._open(self._path, "ab") as file:
                file.write(ascii(facts).encode() + b"\n")


def run(record_path: str, script: str, arguments: "List[str]") -> "NoReturn":
    record = CaseRecord(record_path)
    on_gpu = os.environ.get("TF_HARNESS_DEVICE") == "gpu"
    path = os.path.abspath(script)
    with open(path, "rb") as file:
        source = file.read()
    main = type(sys)("__main__")
    main.__file__ = path
    sys.modules["_tf_harness_main"] = sys.modules["__main__"]  # Python 3.6 would empty it.
    sys.modules["__main__"] = main
    sys.argv = [script, *arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(path) if os.path.islink(path) else path)
    journal.keep_at(record_path + JOURNAL_SUFFIX)
    os.environ["TF_HARNESS_CASE"] = str(os.getpid())
    is_notebook = "TF_HARNESS_CELLS" in os.environ  # It judges its tests cell by cell.
    hooks.watch_case(record.add, [LAUNCHER, record_path], Meter(record.add))
    record.add(started=True)
    try:
        exec(compile(source, path, "exec"), main.__dict__)
    except SystemExit as leaving:
        if leaving.code in (None, 0):
            _complete(record, on_gpu, None if is_notebook else source)
        raise
    except BaseException as error:
        record.add(exception=type(error).__name__, exception_text=describe(error), **origin(error))
        if any(isinstance(each, OSError) and each.errno == _NO_SPACE for each in _causes(error)):
            record.add(disk_full=True)
        frames = error.__traceback__ and error.__traceback__.tb_next
        # Python keeps these until late in its exit, and TensorFlow 2.0 deadlocks if it does not.
        sys.last_type, sys.last_value, sys.last_traceback = type(error), error, frames
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)
    _complete(record, on_gpu, None if is_notebook else source)
    sys.exit(0)


def _complete(record: CaseRecord, on_gpu: bool, source: "Optional[bytes]") -> None:
    """The proof comes after the script, which may need to be the first to touch the GPU."""
    if source is not None:
        _note_failed_test(record, source)
    record.add(completed=True)
    if on_gpu:
        try:
            from . import gpu

            record.add(gpu=gpu.prove())
        except Exception as error:
            record.add(gpu_problem=describe(error))


def _note_failed_test(record: CaseRecord, source: bytes) -> None:
    """A child's counts if the script starts it itself, and pays no heed to how it ends."""
    for entry in journal.JournalReader().news():
        if entry.kind == "tested" and (entry.process == os.getpid() or _is_blind(source)):
            record.add(**exception_facts(entry.text))
            return


def _is_blind(source: bytes) -> bool:
    from . import exit_codes

    code = source.decode("utf-8", "replace")
    return exit_codes.starts_processes(code) and not exit_codes.python_looks(code)


def read_metrics(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(_METRICS_LIMIT).decode("utf-8-sig", "replace")
    except OSError:
        return ""


def _causes(error: "Optional[BaseException]") -> "Iterator[BaseException]":
    """The exception and those it was raised `from`. One that was merely handled is no symptom."""
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__


def describe(error: BaseException) -> str:
    parts = []
    for cause in _causes(error):
        kind = type(cause)
        module = "" if kind.__module__ in ("builtins", "__main__") else kind.__module__ + "."
        try:
            text = str(cause)
        except Exception:
            text = "<its text cannot be printed>"
        parts.append(f"{module}{kind.__name__}: {text[:_TEXT_LIMIT]}")
    return "\n".join(parts).encode("utf-8", "backslashreplace").decode()


def exception_facts(text: str) -> "Dict[str, str]":
    """Of one that is known only by its description."""
    return {"exception": text.split()[0].rstrip(":").rpartition(".")[2], "exception_text": text}


def origin(error: BaseException) -> "Dict[str, Optional[str]]":
    """A failed assertion is about no package, though NumPy's helper may have raised it."""
    try:
        own = own_lines(error)
        file = None if isinstance(error, AssertionError) else _subject(error) or _raiser(error)
        location = "{}:{}".format(*own[-1]) if own else None
        return {"location": location, "raised_in": _owner(file) if file else None}
    except Exception:  # An exception's attributes are anyone's code.
        return {}


def own_lines(error: BaseException) -> "List[Tuple[str, int]]":
    """Each frame in the project, outermost first, by its file's name there."""
    project = os.path.join(os.path.realpath(PROJECT), "")
    paths = ((os.path.realpath(file), line) for file, line in _frames(error))
    return [
        (path[len(project) :].replace(os.sep, "/"), line)
        for path, line in paths
        if path.startswith(project) and os.path.isfile(path)
    ]


def _frames(error: BaseException) -> "List[Tuple[str, int]]":
    frames, step = [], error.__traceback__
    while step:
        frames.append((step.tb_frame.f_code.co_filename, step.tb_lineno))
        step = step.tb_next
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno or 1))
    return frames


def _subject(error: BaseException) -> "Optional[str]":
    """The file of the module or class that lacks a name. The caller raises that, not the lacker."""
    name = error.name if isinstance(error, ImportError) else None
    if isinstance(error, AttributeError) and str(error).startswith("module '"):
        name = str(error).split("'")[1]
    elif isinstance(error, AttributeError):
        name = type(getattr(error, "obj", None)).__module__
    while name and name not in sys.modules:
        name = name.rpartition(".")[0]
    file = getattr(sys.modules.get(name or ""), "__file__", None)
    return file if file and _PACKAGES in file else None


def _raiser(error: BaseException) -> "Optional[str]":
    for file, _ in reversed(_frames(error)):
        if os.path.realpath(file).startswith(os.path.realpath(PROJECT)) and os.path.isfile(file):
            break
        if _PACKAGES in file and file.split(_PACKAGES)[-1].split(os.sep)[0] not in _BYSTANDERS:
            return file
    return None


def _owner(file: str) -> "Optional[str]":
    """The distribution that installed it."""
    if file not in _owners:
        folder, _, inside = file.rpartition(_PACKAGES)
        wanted = os.fsencode("\n" + inside.replace(os.sep, "/") + ",")
        _owners[file] = None
        for name in os.listdir(folder + _PACKAGES):
            listing = os.path.join(folder + _PACKAGES, name, "RECORD")
            if name.endswith(".dist-info") and os.path.isfile(listing):
                with open(listing, "rb") as listed:
                    if wanted in b"\n" + listed.read():
                        _owners[file] = name.partition("-")[0].lower().replace("_", "-")
    return _owners[file]


if sys.platform == "win32":

    def _reading() -> "List[float]":
        """The supervisor reads the memory."""
        return [time.perf_counter(), time.process_time(), 0]

else:
    _was_loaded = "resource" in sys.modules
    _resource = __import__("resource")
    if not _was_loaded:
        del sys.modules["resource"]
    _BYTES = 1 if sys.platform == "darwin" else 1024

    def _reading() -> "List[float]":
        """The clock, the CPU time and the peak of memory, with the children that have ended."""
        both = [_resource.getrusage(_resource.RUSAGE_SELF)]
        both.append(_resource.getrusage(_resource.RUSAGE_CHILDREN))
        cpu = sum(each.ru_utime + each.ru_stime for each in both)
        return [time.perf_counter(), cpu, max(each.ru_maxrss for each in both) * _BYTES]


class Meter:
    """An import counts when it is of an installed module, whenever in the script it comes.

    Keras is loaded at its first use, so the import of `tensorflow` alone would not do.
    """

    def __init__(self, note: "hooks.Note") -> None:
        self._note = note
        self._thread = _thread.get_ident()
        self._began, *starting_python = _reading()
        self._imports = [0.0, *starting_python]
        self._noted = 0.0
        self._is_measured = "TF_HARNESS_MEASURED" in os.environ
        self._modules = len(sys.modules)
        self._before: Optional[List[float]] = None
        atexit.register(self._finish)  # It runs after the script's threads and exit handlers.

    def is_waiting(self) -> bool:
        return self._before is None and _thread.get_ident() == self._thread

    def time_loading(self, spec: "ModuleSpec") -> None:
        """Python sets `_initializing` around a module's code, which we see without a frame.

        A frame of ours would be in tracebacks, and take the blame for the module's warnings.
        """
        meter = self
        plain: Any = type(spec)

        def set_attribute(own: object, name: str, value: object) -> None:
            object.__setattr__(own, name, value)
            if name == "_initializing" and value:
                meter._before = _reading()
            elif name == "_initializing":
                object.__setattr__(own, "__class__", plain)
                meter._loaded()

        if plain is type(sys.__spec__) and (spec.origin or "").startswith(_INSTALLED):
            spec.__class__ = type("ModuleSpec", (plain,), {"__setattr__": set_attribute})

    def _loaded(self) -> None:
        # Python owes a full collection for a large import's objects. It takes a tenth of a second
        # or more, and whether it falls within a short script is a matter of luck.
        if self._is_measured and len(sys.modules) - self._modules > _MANY_MODULES:
            self._modules = len(sys.modules)
            gc.collect()
        before, self._before = self._before, None
        for at, (old, new) in enumerate(zip(before or (), _reading())):
            self._imports[at] += new - old
        if self._imports[0] - self._noted > _WORTH_A_NOTE:
            self._noted = self._imports[0]
            self._tell()

    def _finish(self) -> None:
        now, *totals = _reading()
        self._tell(spent=[now - self._began, *totals])

    def _tell(self, **more: object) -> None:
        try:  # noqa: SIM105 - contextlib could be a file of the user's.
            self._note(imports=self._imports, **more)
        except OSError:  # It may have filled the disk, which is not for us to raise.
            pass
