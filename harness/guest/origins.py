"""Where an exception came from: the line of the user's code, and the package that it is about.

Like `case`, this imports no module that a file beside the script could be meant to replace.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Dict, List, Optional, Tuple

_PROJECT = os.path.join(os.path.dirname(os.environ.get("TF_HARNESS_TESTS", "")), "case", "")
_PACKAGES = os.sep + "site-packages" + os.sep
_BYSTANDERS = ("_pytest", "pluggy", "absl", "six.py", "decorator.py", "wrapt", "IPython")

_owners: "Dict[str, Optional[str]]" = {}


def origin(error: BaseException) -> "Dict[str, Optional[str]]":
    """A failed assertion is about no package, though NumPy's helper may have raised it."""
    try:
        own = own_lines(error)
        file = None if isinstance(error, AssertionError) else _subject(error) or _raiser(error)
        location = "{}:{}".format(*own[-1]) if own else None
        return {"location": location, "raised_in": _owner(file) if file else None}
    except Exception:  # An exception's attributes are anyone's code.
        return {}


def own_lines(error: BaseException) -> "List[Tuple[str, int]]":
    """Each frame in the project, outermost first, by its file's name there."""
    project = os.path.join(os.path.realpath(_PROJECT), "")
    paths = ((os.path.realpath(file), line) for file, line in _frames(error))
    return [
        (path[len(project) :].replace(os.sep, "/"), line)
        for path, line in paths
        if path.startswith(project) and os.path.isfile(path)
    ]


def _frames(error: BaseException) -> "List[Tuple[str, int]]":
    frames, step = [], error.__traceback__
    while step:
        frames.append((step.tb_frame.f_code.co_filename, step.tb_lineno))
        step = step.tb_next
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno or 1))
    return frames


def _subject(error: BaseException) -> "Optional[str]":
    """The file of the module or class that lacks a name. The caller raises that, not the lacker."""
    name = error.name if isinstance(error, ImportError) else None
    if isinstance(error, AttributeError) and str(error).startswith("module '"):
        name = str(error).split("'")[1]
    elif isinstance(error, AttributeError):
        name = type(getattr(error, "obj", None)).__module__
    while name and name not in sys.modules:
        name = name.rpartition(".")[0]
    file = getattr(sys.modules.get(name or ""), "__file__", None)
    return file if file and _PACKAGES in file else None


def _raiser(error: BaseException) -> "Optional[str]":
    for file, _ in reversed(_frames(error)):
        if os.path.realpath(file).startswith(os.path.realpath(_PROJECT)) and os.path.isfile(file):
            break
        if _PACKAGES in file and file.split(_PACKAGES)[-1].split(os.sep)[0] not in _BYSTANDERS:
            return file
    return None


def _owner(file: str) -> "Optional[str]":
    """The distribution that installed it."""
    if file not in _owners:
        folder, _, inside = file.rpartition(_PACKAGES)
        wanted = os.fsencode("\n" + inside.replace(os.sep, "/") + ",")
        _owners[file] = None
        for name in os.listdir(folder + _PACKAGES):
            listing = os.path.join(folder + _PACKAGES, name, "RECORD")
            if name.endswith(".dist-info") and os.path.isfile(listing):
                with open(listing, "rb") as listed:
                    if wanted in b"\n" + listed.read():
                        _owners[file] = name.partition("-")[0].lower().replace("_", "-")
    return _owners[file]
