"""The least that the cases can cost: one import, and a fork for each.

A fork skips Python's exit, and so any crash, hang or message in it, unless `--exit` is given.
"""

import contextlib
import gc
import json
import os
import runpy
import sys

import tensorflow  # noqa: F401

leave = sys.exit if "--exit" in sys.argv else os._exit
gc.freeze()
for case in json.loads(sys.argv[1]):
    if os.fork() == 0:
        sys.argv = case
        sys.path[0] = os.path.dirname(case[0])
        with contextlib.suppress(Exception):
            runpy.run_path(case[0], run_name="__main__")
        leave(0)
    os.wait()
os._exit(0)
