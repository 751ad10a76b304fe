"""Recognise the commands that the guest can run inside Python, where it sees how they end."""

import re
from collections.abc import Sequence
from pathlib import PurePath


def python_arguments(command: Sequence[str]) -> tuple[str, ...] | None:
    """`SCRIPT ...`, `-m MODULE ...` or `-c CODE ...`, if that is what the command comes to."""
    program, *rest = command
    if program in ("pytest", "py.test"):
        return ("-m", "pytest", *rest)
    if program.endswith(".py"):
        return tuple(command)
    if not re.fullmatch(r"python(3(\.\d+)?)?(\.exe)?", program):
        return None
    while rest[:1] in (["-u"], ["-B"]):  # Both are always in force.
        del rest[0]
    is_plain = rest and (not rest[0].startswith("-") or (rest[0] in ("-m", "-c") and rest[1:]))
    return tuple(rest) if is_plain else None


def is_pytest(command: Sequence[str]) -> bool:
    return bool(command) and (python_arguments(command) or ())[:2] == ("-m", "pytest")


def name_of(command: Sequence[str]) -> str:
    """A case's name for it: `train` for `python train.py --epochs 1`."""
    words = python_arguments(command) or command
    subject = (
        words[1] if words[0] == "-m" else "python" if words[0] == "-c" else PurePath(words[0]).stem
    )
    return re.sub(r"[^A-Za-z0-9._-]+", "-", subject).strip("._-")[:80] or "command"
