"""A Linux base image made of conda-forge's packages, for a machine that can have no other."""

import hashlib
import re
import tarfile
from pathlib import Path

from pydantic import TypeAdapter

from harness.engine.config.platforms import Platform
from harness.engine.environments.archives import add_file, add_folder, add_link
from harness.engine.environments.lock import CondaPackage
from harness.errors import Fault

LOCK = Path(__file__).with_suffix(".json")
"""Written by maintenance/lock_base.py."""

_PLACES = {
    r"[^/]+/sysroot/(lib64/[^/]+)": r"\1",
    r"[^/]+/sysroot/usr/lib64/(locale/C\.utf8/.+)": r"usr/lib/\1",
    r"[^/]+/sysroot/(sbin/ldconfig)": r"\1",
    r"(bin/[^/]+|lib/[^/]+\.so\.[^/]+|share/zoneinfo/.+)": r"usr/\1",
}
_LINKS = {"bin": "usr/bin", "lib": "lib64", "usr/lib64": "lib", "usr/bin/sh": "bash"}
_FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/nonexistent:/bin/false\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    "etc/ssl/certs/ca-certificates.crt": "",
}


def digest() -> str:
    return hashlib.sha256(
        repr((LOCK.read_text("utf-8"), _PLACES, _LINKS, _FILES)).encode()
    ).hexdigest()


def pack_base(platform: Platform, archive: tarfile.TarFile) -> None:
    from harness.engine.environments import conda  # Loads rattler, which a warm run never needs.

    locked = TypeAdapter(dict[Platform, list[CondaPackage]]).validate_json(LOCK.read_bytes())
    if platform not in locked:
        raise Fault(f"no base image is locked for {platform}; install mmdebstrap to make one")
    conda.add_to_archive(locked[platform], archive, _place)
    add_folder(archive, "tmp", 0o1777)
    for name, target in _LINKS.items():
        add_link(archive, name, target)
    for name, text in _FILES.items():
        add_file(archive, name, text.encode())


def _place(name: str) -> str | None:
    """Only what is needed to run programs. The rest is for compiling them."""
    for pattern, place in _PLACES.items():
        if found := re.fullmatch(pattern, name):
            return found.expand(place)
    return None
