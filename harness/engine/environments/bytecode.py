"""Compile an environment. Without bytecode an import is four times slower, and cases write none.

All of it is compiled before any case runs: a module that is compiled as it is imported prints the
warnings of its source, and a first run would warn where the next one passes.
"""

import contextlib
import os
from pathlib import Path

from harness import guest, interrupts
from harness.engine.config.hardware import usable_cores
from harness.engine.environments import folders
from harness.engine.environments.lock import Lock
from harness.errors import Fault

_CONTENTS = ".tf-harness-files"
_MOST_COMPILERS = 16  # Each one lists the whole library first.


def borrow_bytecode(lock: Lock, folder: Path, library: Path) -> None:
    """Link what the most similar environment has compiled from the very same source files."""
    own = {package.sha256 for package in (*lock.conda, *lock.packages)}
    tensorflow = {package.sha256 for package in lock.packages if package.name == lock.distribution}
    (folder / _CONTENTS).write_text("\n".join(sorted(own)), "ascii")
    likeness = {}
    for contents in folder.parent.glob(f"*/{_CONTENTS}"):
        with contextlib.suppress(OSError):
            theirs = set(contents.read_text("ascii", "replace").split())
            if folders.is_ready(contents.parent):
                likeness[contents.parent] = (tensorflow <= theirs, len(own & theirs))
    if likeness and folders.is_whole(lender := max(likeness, key=lambda other: likeness[other])):
        _link_compiled(lender / library.relative_to(folder), library)


def _link_compiled(source: Path, destination: Path) -> None:
    for parent, _, names in os.walk(source):
        if not parent.endswith("__pycache__"):
            continue
        theirs, ours = Path(parent), destination / Path(parent).relative_to(source)
        for name in names:
            module = name.partition(".")[0] + ".py"
            with contextlib.suppress(OSError):
                if (theirs.parent / module).samefile(ours.parent / module):
                    ours.mkdir(exist_ok=True)
                    os.link(theirs / name, ours / name)


def compile_bytecode(python: Path, library: Path) -> None:
    def compile_share(share: int) -> int:
        return interrupts.run(compiling(str(python), str(library), share, shares)).returncode

    shares = min(usable_cores(), _MOST_COMPILERS)
    with interrupts.thread_pool(shares) as pool:
        if any(pool.map(compile_share, range(shares))):
            raise Fault("Python stopped while it compiled the environment.")


def compiling(python: str, library: str, share: int = 0, shares: int = 1) -> list[str]:
    """The command for one share. Without -S it would run the code in each package's .pth files."""
    program = Path(guest.__file__).with_name("precompile.py").read_text("utf-8")
    return [python, "-I", "-S", "-c", program, library, str(share), str(shares)]
