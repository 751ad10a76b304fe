"""Find which TensorFlow release a log says that it came from."""

import re

from packaging.version import Version

_MOST = 10
_RELEASE = r"v?([12]\.\d{1,2}(?:\.\d{1,2})?)(?!\.?\d)"
_FULL_RELEASE = r"v?([12]\.\d{1,2}\.\d{1,2})(?!\.?\d)"
_BUILD = r"(?:[-_](?:cpu|gpu|intel|macos|cpu[-_]aws))?(?:\[and-cuda\])?"
_LABEL = r"[ _.]{0,3}(?i:version)_{0,2}(?: is)?[\s:=]{1,8}(?:tf ?)?"

# Each begins with fixed text, which is many times faster to search for than a set or a flag.
# A bare "TensorFlow 2.0" is prose, as in "will be removed in TensorFlow 2.0".
_NAMED = (
    re.compile(
        rf"ensor(?<=[Tt]ensor)(?<![\w-].ensor)[Ff]low(?=[-_ .:=[])"
        rf"(?:{_LABEL}{_RELEASE}|{_BUILD}(?:-|==|:? +){_FULL_RELEASE})"
    ),
    re.compile(rf"TF(?<!\wTF){_LABEL}{_RELEASE}"),
    re.compile(rf"tf\.__version__[\s:=]{{1,8}}{_RELEASE}"),
)


class Mentions:
    def __init__(self) -> None:
        self._named: set[Version] = set()
        self._installed: Version | None = None

    def read(self, text: str) -> None:
        for pattern in _NAMED:
            for found in pattern.finditer(text):
                release = Version(found[found.lastindex or 0])
                before = text[max(0, found.start() - 2000) : found.start()].rpartition("\n")[2]
                if "Successfully installed " in before:
                    self._installed = release
                elif len(self._named) < _MOST:
                    self._named.add(release)

    @property
    def releases(self) -> list[Version]:
        """While pip works it names others, such as the one it removes, so its last word stands."""
        return [self._installed] if self._installed else sorted(self._named)
