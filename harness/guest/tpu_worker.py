"""A real TensorFlow server that, like a TPU's worker, has no file system for local paths.

The import needs local files, so the scheme is taken away after it: the registry's `Lookup` is
replaced, in its virtual table, by one that finds nothing for the empty scheme. Every error that
follows is TensorFlow's own.
"""

import ctypes
import mmap
import os
import socket
import sys
import time
from typing import Any, Dict

import tensorflow as tf

_TABLES = ("_ZTVN3tsl22FileSystemRegistryImplE", "_ZTVN10tensorflow22FileSystemRegistryImplE")
_MOST_SLOTS = 16
_READ_AND_WRITE = 3
_POINTER = ctypes.sizeof(ctypes.c_void_p)
Lookup = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)


class SymbolInfo(ctypes.Structure):
    _fields_ = (
        ("file", ctypes.c_char_p),
        ("base", ctypes.c_void_p),
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
    )


def find_lookups() -> Dict[int, int]:
    """Each slot's address and its function. From 2.4 to 2.10 several libraries have the table."""
    with open("/proc/self/maps") as maps:
        paths = {line[line.index("/") :].strip() for line in maps if "/tensorflow" in line}
    slots = {}
    for library in (ctypes.CDLL(path) for path in paths if ".so" in os.path.basename(path)):
        for table in (name for name in _TABLES if hasattr(library, name)):
            start = ctypes.addressof(ctypes.c_void_p.in_dll(library, table))
            for slot in range(start, start + _MOST_SLOTS * _POINTER, _POINTER):
                function = ctypes.c_void_p.from_address(slot)
                symbol = SymbolInfo()
                ctypes.CDLL("libdl.so.2").dladdr(function, ctypes.byref(symbol))
                if function.value and b"FileSystemRegistryImpl6LookupERK" in (symbol.name or b""):
                    slots[slot] = function.value
    return slots


def drop_local_files(slot: int, address: int) -> Any:
    original = Lookup(address)

    def lookup(registry: int, scheme: int) -> Any:
        # In both of libstdc++'s layouts, a string begins with the pointer to its text.
        is_local = not ctypes.c_char_p.from_address(scheme).value
        return None if is_local else original(registry, scheme)

    replacement = Lookup(lookup)
    page = ctypes.c_void_p(slot - slot % mmap.PAGESIZE)
    if ctypes.CDLL(None).mprotect(page, mmap.PAGESIZE, _READ_AND_WRITE):
        sys.exit("the registry of file systems cannot be changed")
    ctypes.c_void_p.from_address(slot).value = ctypes.cast(replacement, ctypes.c_void_p).value
    return replacement


def reads_local_files(target: str) -> bool:
    with tf.Graph().as_default(), tf.compat.v1.Session(target) as session:
        try:
            session.run(tf.io.read_file(__file__))
        except tf.errors.UnimplementedError:
            return False
    return True


def main() -> None:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    server = tf.distribute.Server({"tpu_worker": [address]}, job_name="tpu_worker", task_index=0)
    replacements = [drop_local_files(*lookup) for lookup in find_lookups().items()]
    if reads_local_files(server.target):
        sys.exit("the worker of this build cannot be left without local files")
    print(f"\nready: TF_HARNESS_TPU_WORKER=grpc://{address}", flush=True)
    while server and replacements:  # Both must stay alive.
        time.sleep(60)


if __name__ == "__main__":
    main()
