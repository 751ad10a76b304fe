"""Run pytest with our plugin, which its workers load too."""

import os
import sys

guest = os.path.dirname(os.path.abspath(__file__))
sys.path[0] = os.getcwd()
sys.path.append(os.path.dirname(guest))
os.environ["PYTHONPATH"] += os.pathsep + os.path.dirname(guest)

import pytest

_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml")
_SETTINGS_OF_OTHERS = ("tox.ini", "setup.cfg", "setup.py")


def has_settings_above(folder: str) -> bool:
    parent = os.path.dirname(folder)
    names = (*_SETTINGS, *_SETTINGS_OF_OTHERS)
    return parent != folder and (
        any(os.path.exists(os.path.join(parent, name)) for name in names)
        or has_settings_above(parent)
    )


if has_settings_above(os.getcwd()):  # They belong to whatever folder holds our cache.
    with open(os.path.join(os.pardir, "pytest.ini"), "w") as barrier:
        barrier.write("[pytest]\n")

plugin = os.path.basename(guest) + ".pytest_notes"
sys.exit(pytest.main(["-p", plugin, "--continue-on-collection-errors", *sys.argv[1:]]))
