"""Keep text from being read as Markdown."""

import re

from harness.logs import one_line


def escaped(text: str, longest: int = 1000) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@]", lambda found: "\\" + found[0], one_line(text, longest))
