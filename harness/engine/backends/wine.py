"""Wine on this machine, which runs Windows builds on Linux."""

import os
import shutil
from pathlib import Path

from harness import interrupts, places
from harness.engine.config.platforms import Platform, host_platform
from harness.engine.environments import folders
from harness.errors import Fault

VARIABLES = {
    "WINEDEBUG": "-all",
    # Microsoft's C runtime from the environment, and nothing that waits for a person.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winedbg.exe,winemenubuilder.exe=",
}


def is_emulated(platform: Platform) -> bool:
    return platform is Platform.WINDOWS_X86_64 and os.name != "nt"


def program() -> str | None:
    if host_platform() is not Platform.LINUX_X86_64:
        return None
    return shutil.which("wine") or shutil.which("wine64")


def template_prefix(wine: str) -> Path:
    """The prefix that batches copy, made once for each version of Wine."""
    version = interrupts.run([wine, "--version"], env=os.environ | VARIABLES).stdout.split()[:1]
    folder = places.cache() / "wine" / "".join(version or "wine")

    def build(damaged: bool) -> None:
        folder.mkdir()
        variables = VARIABLES | {"PATH": os.environ["PATH"], "HOME": str(folder)}
        variables |= {"WINEPREFIX": str(folder)}
        done = interrupts.run([wine, "winecfg", "-v", "win10"], env=variables)
        server = shutil.which("wineserver", path=Path(wine).parent) or "wineserver"
        interrupts.run([server, "--wait"], env=variables)  # It writes the registry as it ends.
        if done.returncode or not (folder / "system.reg").is_file():
            raise Fault(f"Wine could not make a prefix: {done.stderr.strip()[-500:]}")

    folders.ensure(folder, build)
    return folder
