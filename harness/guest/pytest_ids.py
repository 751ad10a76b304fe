"""Give each test an id that is the same in every backend and run."""

import os
import re
import sysconfig
from typing import Dict, Set


class Ids:
    """pytest puts paths and addresses into the ids of parameters. Ours differ from run to run."""

    def __init__(self, project: str, root: str) -> None:
        """`root` is the folder that pytest's own ids start from."""
        places = {
            project: ".",
            os.path.dirname(project): "..",
            sysconfig.get_paths()["purelib"]: "SITE-PACKAGES",
            sysconfig.get_paths()["data"]: "PREFIX",
            os.environ.get("TF_HARNESS_DATA", ""): "TF_HARNESS_DATA",
        }
        self._words = {
            spelling: word
            for place, word in places.items()
            if place
            for path in (place, os.path.realpath(place))
            for spelling in (path, path.encode("unicode_escape").decode())
        }
        longest_first = "|".join(map(re.escape, sorted(self._words, key=len, reverse=True)))
        # A container's paths are short enough to be part of other words.
        self._places = re.compile(rf"(?<![\w/.])(?:{longest_first})(?![\w.])")
        below = os.path.relpath(project, root).replace(os.sep, "/")
        self._outside = "" if below.startswith(".") else below
        self._given: Dict[str, str] = {}
        self._taken: Set[str] = set()

    def __call__(self, nodeid: str) -> str:
        if nodeid not in self._given:
            name, bracket, parameters = nodeid.partition("[")
            if self._outside and (name + "/").startswith(self._outside + "/"):
                name = name[len(self._outside) + 1 :]
            parameters = self._places.sub(lambda found: self._words[found.group()], parameters)
            parameters = re.sub(r" at 0x[0-9a-fA-F]+>", ">", parameters)
            self._given[nodeid] = self._unique(name + bracket + parameters)
        return self._given[nodeid]

    def _unique(self, test: str) -> str:
        name, number = test, 1
        while name in self._taken:
            number += 1
            name = f"{test}#{number}"
        self._taken.add(name)
        return name
