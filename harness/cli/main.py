"""The entry point of `tf-harness`."""

import signal


def main() -> None:
    # Until the command has loaded there is nothing to wind down, and Ctrl-C needs no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from harness.cli.app import run_app

    run_app()
