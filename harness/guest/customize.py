"""A copy of this is the `usercustomize` or `sitecustomize` of each Python that a case starts."""

import os
import sys

_folder = os.path.dirname(__file__)
sys.path[:] = [each for each in sys.path if each != _folder]

_is_descendant = os.environ.get("TF_HARNESS_CASE", str(os.getpid())) != str(os.getpid())
if _is_descendant and sys.version_info >= (3, 6):
    _parent, _package = os.path.split(os.environ["TF_HARNESS_GUEST"])
    sys.path.insert(0, _parent)
    try:
        __import__(_package)
    finally:
        del sys.path[0]
    __import__(_package + ".hooks").hooks.watch_descendant()

_own = sys.modules.pop(__name__)
try:
    __import__(__name__)  # The one that this hides.
finally:
    sys.modules.setdefault(__name__, _own)  # Python ignores the ImportError if there is none.
