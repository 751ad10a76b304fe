"""Give a batch a Wine prefix of its own, so that it shares no server and no state with another."""

import os
import shutil


def clone_prefix(template: str, prefix: str) -> None:
    """The registry is copied. Windows itself, which is large and never written, is a link."""
    drive = os.path.join(prefix, "drive_c")
    devices = os.path.join(prefix, "dosdevices")
    for name in ("Local", "LocalLow", "Roaming"):  # Wine's TLS crashes without them.
        os.makedirs(os.path.join(drive, "users", os.environ["USER"], "AppData", name))
    os.makedirs(devices)
    for name in ("system.reg", "user.reg", "userdef.reg"):
        shutil.copyfile(os.path.join(template, name), os.path.join(prefix, name))
    with open(os.path.join(prefix, ".update-timestamp"), "w") as file:
        file.write("disable\n")
    os.symlink(os.path.join(template, "drive_c", "windows"), os.path.join(drive, "windows"))
    os.symlink(drive, os.path.join(devices, "c:"))
    os.symlink("/", os.path.join(devices, "z:"))
