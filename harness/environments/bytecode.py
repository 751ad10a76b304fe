"""Compile an environment. Without bytecode an import is four times slower, and cases write none."""

import contextlib
import os
from pathlib import Path

from harness import interrupts
from harness.environments import folders
from harness.environments.lock import Lock
from harness.errors import Fault

_CONTENTS = ".tf-harness-files"
_UNUSED = r"[\\/](tests?|idlelib|lib2to3)[\\/].*test[^\\/]*\.py$"
COMPILE = ("-I", "-S", "-m", "compileall", "-qq", "-x", _UNUSED)
"""Python's arguments. Without -S it would run the code in each package's .pth files."""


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
    """Packages carry files that do not compile, so only a killed compiler is a fault."""
    if interrupts.run([python, *COMPILE, library]).returncode not in (0, 1):
        raise Fault("Python was killed while it compiled the environment.")
