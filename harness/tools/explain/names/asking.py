"""`tf-harness api`: look a name up as a person writes it."""

import re

from packaging.version import Version

from harness.errors import UsageError
from harness.logs import one_line
from harness.tools.explain.finding import Finding
from harness.tools.explain.names.index import shipped_index
from harness.tools.explain.names.places import class_paths, usualness
from harness.tools.explain.names.spelling import path_of, shown
from harness.tools.explain.names.telling import Teller

_QUESTION = re.compile(r"(\w{1,99}(?:\.\w{1,99}){0,15})(?:\( *(\w{1,99})? *(?:=[^()]*)?\))?")
_MOST = 5


def ask(question: str, release: Version | None) -> list[Finding]:
    found = _QUESTION.fullmatch(question.strip().strip("`'\""))
    if not found:
        raise UsageError(
            f"'{one_line(question, 80)}' is not a name. Write it as tf.Session, "
            "keras.engine or 'tf.keras.Model.fit(workers)'."
        )
    name, parameter = found.groups()
    teller = Teller(shipped_index(), release)
    return [_tell(teller, path, parameter) for path in _paths(name)]


def _paths(name: str) -> list[str]:
    """A name without its package stands for the likeliest ones that end so."""
    if path := path_of(name):
        return [path]
    index = shipped_index()
    first, dot, rest = name.partition(".")
    if dot:
        return [f"{path}.{rest}" for path in class_paths(index, first)[:1] if first[0].isupper()]
    return sorted(index.homes(name), key=usualness)[:_MOST]


def _tell(teller: Teller, path: str, parameter: str | None) -> Finding:
    index = teller.index
    shape = index.shape(path)
    if parameter and shape.signed:
        return teller.of_parameter(path, parameter)
    finding = teller.of_name(path, index.present(path), failed=False)
    if parameter and finding.present:
        unknown = f"The parameters of {shown(path)} were not recorded."
        return finding.model_copy(update={"text": f"{finding.text} {unknown}"})
    return finding
