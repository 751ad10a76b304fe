"""Find which TensorFlow release a log says that it came from."""

import re

from packaging.version import Version

from harness.engine.config.releases import typed_release

_MOST = 10
_RELEASE = r"v?([12]\.\d{1,2}(?:\.\d{1,2})?)(?!\.?\d)"
_FULL_RELEASE = r"v?([12]\.\d{1,2}\.\d{1,2})(?!\.?\d)"
_BUILD = r"(?:[-_](?:cpu|gpu|intel|macos|cpu[-_]aws))?(?:\[and-cuda\])?"
# As in "TensorFlow version (use command below): ", with any marks of Markdown.
_LABEL = r"[ _.]{0,3}(?i:version)_{0,2}(?: is| \([\w ]{1,30}\))?[\s:=*'\"`]{1,12}"
_TYPED = r"(?P<typed>(?i:v|tf|tensorflow(?:-[cg]pu)?)?[ .=-]{0,2}[12]\.\d[^\n]{0,60})"

# Each begins with fixed text, which is many times faster to search for than a set or a flag.
# A bare "TensorFlow 2.0" is prose, as in "will be removed in TensorFlow 2.0".
_NAMED = (
    re.compile(
        rf"ensor(?<=[Tt]ensor)(?<![\w-].ensor)[Ff]low(?=[-_ .:=[])"
        rf"(?:{_LABEL}{_TYPED}|{_BUILD}(?:(?:-|:? +){_FULL_RELEASE}|(?:==?|:){_RELEASE}))"
    ),
    re.compile(rf"TF(?<!\wTF)(?:{_LABEL}{_TYPED}|[ .-]?{_FULL_RELEASE})"),
    re.compile(rf"tf(?<![\w/.-]tf)(?:{_LABEL}{_TYPED}|[ .]{_RELEASE})"),
)
_DESCRIBED = re.compile(r"v[12]\.\d+\.\d+(?:-rc\d+)?-\d+-g[0-9a-f]{6,}[^\n]{0,30}")
_SELF_BUILT = re.compile(r"(2\.\d\d?\.\d)-dev\d*\+selfbuilt")
# What an error demands, or pip fails to find, is not what the user has.
_NOT_HAD = re.compile(
    r"(?i)(requires?|requirement|depends on|found for|(removed|available) in|since|install)\W{1,3}$"
)


class Mentions:
    def __init__(self) -> None:
        self._named: set[Version] = set()
        self._installed: Version | None = None

    def read(self, text: str) -> None:
        for pattern in (*_NAMED, _DESCRIBED, _SELF_BUILT):
            for found in pattern.finditer(text):
                before = text[max(0, found.start() - 2000) : found.start()].rpartition("\n")[2]
                typed = typed_release(found[found.lastindex or 0])
                if not typed or _NOT_HAD.search(before[-30:].rstrip("Tt")):
                    continue
                release = Version(typed.base_version)
                if "Successfully installed " in before:
                    self._installed = release
                elif len(self._named) < _MOST:
                    self._named.add(release)

    @property
    def releases(self) -> list[Version]:
        """While pip works it names others, such as the one it removes, so its last word stands."""
        exact = {each.release[:2] for each in self._named if len(each.release) > 2}
        named = [each for each in self._named if each.release not in exact]
        return [self._installed] if self._installed else sorted(named)
