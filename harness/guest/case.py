"""Run one script as `python SCRIPT` would, and record how it ended in a file of its own.

The record is apart from the script's output, so nothing that a script prints can pass for it.
This file is started by its path, and imports no module that a file beside the script could be
meant to replace.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, List, NoReturn, Optional

_TEXT_LIMIT = 200000


class CaseRecord:
    def __init__(self, path: str) -> None:
        self._path = path
        self._process = os.getpid()
        self._open = open

    def add(self, **facts: object) -> None:
        if os.getpid() == self._process:  # A child that the script forked does not speak for it.
            with self._open(self._path, "ab") as file:
                file.write(ascii(facts).encode() + b"\n")


class ImportWatch:
    """Records when TensorFlow is being imported, so that the time does not count as a hang."""

    def __init__(self, record: CaseRecord) -> None:
        self._record = record

    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "Optional[ModuleSpec]":
        if name != "tensorflow":
            return None
        spec = None
        for finder in sys.meta_path:
            if spec is None and finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
        if spec is not None and hasattr(spec.loader, "path"):
            self._watch(spec.loader)
        return spec

    def _watch(self, loader: "Any") -> None:
        def exec_module(module: "ModuleType") -> None:
            del loader.exec_module
            self._record.add(importing=True)
            try:
                loader.exec_module(module)
            finally:
                self._record.add(importing=False)

        loader.exec_module = exec_module


def describe(error: "Optional[BaseException]") -> str:
    """The exception and those it was raised `from`. One that was merely handled is no symptom."""
    parts: List[str] = []
    while error is not None and len(parts) < 10:
        kind = type(error)
        module = "" if kind.__module__ in ("builtins", "__main__") else kind.__module__ + "."
        try:
            text = str(error)
        except Exception:
            text = "<its text cannot be printed>"
        parts.append(f"{module}{kind.__name__}: {text[:_TEXT_LIMIT]}")
        error = error.__cause__
    return "\n".join(parts)


def complete(record: CaseRecord, gpu_proof: "Optional[str]") -> None:
    """The proof comes after the script, which may need to be the first to touch the GPU."""
    record.add(completed=True)
    if gpu_proof:
        import runpy

        try:
            record.add(gpu=runpy.run_path(gpu_proof)["prove"]())
        except Exception as error:
            record.add(gpu_problem=describe(error))


def run(record_path: str, script: str, arguments: "List[str]") -> "NoReturn":
    record = CaseRecord(record_path)
    on_gpu = os.environ.get("TF_HARNESS_DEVICE") == "gpu"
    gpu_proof = os.path.join(os.path.dirname(__file__), "gpu.py") if on_gpu else None
    path = os.path.abspath(script)
    with open(path, "rb") as file:
        source = file.read()
    main = type(sys)("__main__")
    main.__file__ = path
    sys.modules["_tf_harness_main"] = sys.modules["__main__"]  # Python 3.6 would empty it.
    sys.modules["__main__"] = main
    sys.argv = [script, *arguments]
    sys.path[0] = os.path.dirname(path)
    sys.meta_path.insert(0, ImportWatch(record))
    record.add(started=True)
    try:
        exec(compile(source, path, "exec"), main.__dict__)
    except SystemExit as leaving:
        if leaving.code in (None, 0):
            complete(record, gpu_proof)
        raise
    except BaseException as error:
        record.add(exception=type(error).__name__, exception_text=describe(error))
        frames = error.__traceback__ and error.__traceback__.tb_next
        # Python keeps these until late in its exit, and TensorFlow 2.0 deadlocks if it does not.
        sys.last_type, sys.last_value, sys.last_traceback = type(error), error, frames
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)
    complete(record, gpu_proof)
    sys.exit(0)


if __name__ == "__main__":
    run(sys.argv[1], sys.argv[2], sys.argv[3:])
