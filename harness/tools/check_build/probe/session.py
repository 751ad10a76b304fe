"""Run the probe in a Python that the harness did not install: its inputs, and its transcript."""

import contextlib
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

from harness import guest as guest_package
from harness import interrupts
from harness.engine.backends.protocol import GUEST, Guest
from harness.engine.environments.scratch import open_scratch
from harness.engine.services.stand_ins import GcsEmulator, Provision
from harness.files import MEGABYTE
from harness.tools.check_build.probe.transcript import Transcript, last_words, parse_steps

PROBE = "build_probe.py"
GUEST_FOLDER = Path(guest_package.__file__).parent


@contextlib.contextmanager
def open_inputs(*, emulator: bool, isolated: bool = True) -> Iterator[tuple[Path, Provision]]:
    """A folder with the guest in it, and with what leads to the emulator if that is wanted."""
    with open_scratch() as scratch, contextlib.ExitStack() as stack:
        inputs = scratch.new_folder("in")
        shutil.copytree(GUEST_FOLDER, inputs / GUEST, ignore=shutil.ignore_patterns("__pycache__"))
        provision = Provision()
        if emulator:
            provision = stack.enter_context(GcsEmulator().provide(inputs, isolated=isolated))
        for path in (inputs, *inputs.rglob("*")):
            path.chmod(path.stat().st_mode | 0o555)  # For an image's own user.
        yield inputs, provision


def variables_for(provision: Provision, inputs: str) -> dict[str, str]:
    paths = {name: f"{inputs}/{file}" for name, file in provision.path_variables.items()}
    python = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONFAULTHANDLER": "1"}
    return {**python, "TF_HARNESS_BUCKET": "", **provision.variables, **paths}


def relay_options(provision: Provision) -> list[str]:
    return [f"--relay={port}={name}" for port, name in provision.relays.items()]


def listen(
    guest: Guest, timeout: float, provision: Provision, no_round_trip: str | None
) -> Transcript:
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        guest.stop()

    timer = threading.Timer(timeout, expire)
    timer.daemon = True
    timer.start()
    output = b""
    try:
        with interrupts.stopped_by(guest.stop):
            for piece in guest.messages():
                output = (output + piece)[-MEGABYTE:]
    finally:
        timer.cancel()
        troubles = guest.close()
    interrupts.check()
    own = [line for line in troubles.splitlines() if not line.startswith("the supervisor ended")]
    ending = f"it ran past {timeout:g} s" if expired.is_set() else last_words("\n".join(own))
    steps = parse_steps(output.decode("utf-8", "replace"))
    return Transcript(steps, provision.trouble() or ending, no_round_trip)
