"""Tell from its source whether code looks at how its children end, and so may expect a failure."""

import os
import re

from . import journal

_STARTS = re.compile(r"(?<!platform\.)\b(subprocess|multiprocessing|popen|system|system_raw)\b")
_PYTHON_LOOKS = re.compile(
    r"""(?mx) \b(returncode|_?exit_?code|CalledProcessError|BrokenProcessPool|getstatusoutput)\b
    | \bcheck_(call|output|returncode)\b | \bcheck[ ]*=[ ]*True
    | (\b(assert\w*|if|while|return)\b.*|=[ ]*[\w.]*)
      (?<!platform\.)\b(system|call|wait|waitpid|poll)\("""
)
_SHELL_LOOKS = re.compile(
    r"""(?mx) \$\? | PIPESTATUS | --no-raise-error | py(thon|test)[^;\n]*\|\|
    | (^|[\s;]) (if|elif|while|until|!) [ ] [^;\n]*py(thon|test)"""
)


def starts_processes(python: str) -> bool:
    return bool(_STARTS.search(_without_comments(python)))


def python_looks(python: str) -> bool:
    return bool(_PYTHON_LOOKS.search(_without_comments(python)))


def shell_looks(script: str) -> bool:
    """The scripts that it names are read too."""
    for name in re.findall(r"[\w./-]+\.(?:ba)?sh\b", script):
        try:
            with open(name, encoding="utf-8", errors="replace") as file:
                script += "\n" + file.read()
        except OSError:
            continue
    return bool(_SHELL_LOOKS.search(_without_comments(script).replace("\\\n", " ")))


def adopt_failed_tests(command: str) -> None:
    """Make a child's the case's own, if the command hid it, as `pytest | tee log` does."""
    for entry in journal.JournalReader().news():
        if entry.kind == "tested" and not shell_looks(command):
            journal.add("tested", os.getpid(), entry.text)


def _without_comments(code: str) -> str:
    return re.sub(r"(?m)(^|\s)#.*", "", code)
