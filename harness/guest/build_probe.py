"""Ask the TensorFlow in this Python about its file systems, and print each finding as it is made.

    build_probe.py SECONDS ""                schemes, plugins, and a round trip to any emulator
    build_probe.py SECONDS gs://BUCKET/PATH  one read, with whatever credentials are at hand

The import may take SECONDS. A step is announced before it starts, so that the host can tell which
one crashed or hung.
"""

import faulthandler
import importlib
import importlib.util
import json
import os
import platform
import sys
import warnings
from typing import Any, Callable, Dict, Optional

_LONGEST_LIMIT = 24 * 3600  # Windows cannot set a timer for any time.
_SCHEMES = ("gs", "s3", "hdfs")
_PLUGINS = ("tensorflow_io_gcs_filesystem", "tensorflow_io")


def say(**facts: Any) -> None:
    print("\nbuild-probe: " + json.dumps(facts, default=str), flush=True)


def gist(error: Exception) -> str:
    """An operation's error has a stack trace before or after it, in indented lines."""
    lines = str(error).strip().splitlines()
    return " ".join(line for line in lines if not line[:1].isspace())[:4000]


def step(name: str, action: Callable[..., Any], *arguments: Any, limit: float = 60) -> bool:
    """The client retries a failed connection for minutes, and may hold Python's lock."""
    say(step=name, limit=limit)
    faulthandler.dump_traceback_later(min(limit, _LONGEST_LIMIT), exit=True)
    try:
        value = action(*arguments)
    except Exception as error:
        say(step=name, done=True, error=type(error).__name__, message=gist(error))
        return False
    finally:
        faulthandler.cancel_dump_traceback_later()
    say(step=name, done=True, value=value)
    return True


def module(name: str) -> Any:
    return importlib.import_module("tensorflow" + name)


def is_installed(name: str) -> bool:
    """A bare folder of that name, such as an uninstall leaves, is not a package."""
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin not in (None, "namespace")


def load() -> None:
    module(".python.lib.io.file_io")


def identify() -> Dict[str, Any]:
    tf = module("")
    try:
        recorded = vars(module(".python.platform.build_info"))
    except ImportError:
        recorded = {}
    recorded = recorded.get("build_info", recorded)
    return {
        "version": tf.__version__,
        "git_revision": getattr(tf, "__git_version__", None),
        "compiler": getattr(tf, "__compiler_version__", None),
        "python": platform.python_version(),
        "platform": sys.platform + "-" + platform.machine(),
        "build_info": {name: value for name, value in recorded.items() if "cud" in name},
    }


def run_operation(name: str, *inputs: Any) -> Any:
    tf = module("")
    v1 = getattr(getattr(tf, "compat", None), "v1", tf)
    with tf.Graph().as_default(), v1.Session(config=v1.ConfigProto(device_count={"GPU": 0})) as run:
        return run.run(getattr(v1, name)(*inputs))


def stat_by_gfile(scheme: str) -> None:
    """A path with no bucket is refused before any connection is made."""
    module(".python.lib.io.file_io").stat(scheme + "://")


def read_by_operation(scheme: str) -> None:
    run_operation("read_file", scheme + "://")


def expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def random_bytes(lowest: int) -> bytes:
    return bytes(max(byte, lowest) for byte in os.urandom(70000))


def round_trip_by_gfile(bucket: str, content: bytes) -> None:
    file_io = module(".python.lib.io.file_io")
    path = bucket + "/gfile/probe.bin"
    with file_io.FileIO(path, "wb") as file:
        file.write(content)
    with file_io.FileIO(path, "rb") as file:
        expect(file.read() == content, "other bytes came back")
    expect(file_io.list_directory(bucket + "/gfile") == ["probe.bin"], "the file is not listed")
    file_io.delete_file(path)
    expect(not file_io.file_exists(path), "the file exists after it is removed")


def round_trip_by_operations(path: str, content: bytes) -> None:
    run_operation("write_file", path, content)
    expect(run_operation("read_file", path) == content, "other bytes came back")


def load_plugin(name: str) -> None:
    """The plugin only warns when its library does not load."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        importlib.import_module(name)
    for warning in caught:
        if "not loaded" in str(warning.message) or "unable to load" in str(warning.message):
            raise ImportError(str(warning.message))


def version_of(name: str) -> Optional[str]:
    for folder in filter(os.path.isdir, sys.path):
        for entry in os.listdir(folder):
            if entry.startswith(name + "-") and entry.endswith(".dist-info"):
                return entry[len(name) + 1 : -len(".dist-info")]
    return None


def read_own(path: str) -> str:
    file_io = module(".python.lib.io.file_io")
    if file_io.stat(path).is_directory:
        return f"listed {len(file_io.list_directory(path))} entries of"
    with file_io.FileIO(path, "rb") as file:
        file.read(1)
    return "read the start of"


def examine(bucket: Optional[str]) -> None:
    step("identity", identify)
    plugins = list(filter(is_installed, _PLUGINS))
    step("plugins", lambda: {name: version_of(name) for name in plugins})
    for scheme in _SCHEMES:
        step("gfile " + scheme, stat_by_gfile, scheme)
        step("operations " + scheme, read_by_operation, scheme)
    if bucket:
        # Windows clients stop an upload at the byte 0x1A, so control bytes are tried apart.
        plain = random_bytes(lowest=32)
        step("gfile round trip", round_trip_by_gfile, bucket, plain)
        if step("operations round trip", round_trip_by_operations, bucket + "/plain", plain):
            step("every byte", round_trip_by_operations, bucket + "/every", random_bytes(lowest=0))
    # Last, because a plugin adds schemes, and one built for another release can crash.
    for name in plugins:
        if step("plugin " + name, load_plugin, name):
            step("gfile gs with " + name, stat_by_gfile, "gs")


def main() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    os.environ["GCS_RETRY_CONFIG_MAX_RETRIES"] = "1"
    seconds, bucket = sys.argv[1:]
    faulthandler.enable()
    step("switch", os.environ.get, "TF_USE_MODULAR_FILESYSTEM")
    step("installed", is_installed, "tensorflow")
    if step("import", load, limit=float(seconds)):
        if bucket:
            step("bucket", read_own, bucket)
        else:
            examine(os.environ.get("TF_HARNESS_BUCKET"))


if __name__ == "__main__":
    main()
