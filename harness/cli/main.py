"""The entry point of `tf-harness`."""

import atexit
import gc
import os
import signal


def main() -> None:
    # Until the command has loaded there is nothing to wind down, and Ctrl-C needs no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Most objects last as long as the command, and looking for cycles among them slows both ends.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # No plugin of pydantic's has a use for our models, and to look for one reads every package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    from harness.cli.app import run_app

    run_app()
