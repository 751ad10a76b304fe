"""Paths in the index of names: how people spell them, and which others are near one."""

import re

from harness.tools.explain.names import index

ROOTS = ("tensorflow", "keras", "tf_keras")

# A generated module calls itself by the place of its file, and not by the path that reaches it.
_GENERATED = (
    (r"^tensorflow_core\b", "tensorflow"),
    (r"^tf\b", "tensorflow"),
    (r"^tensorflow\._api\.v[12]\b", "tensorflow"),
    (r"^(tensorflow\.python\.)?keras\.api\._v2\.keras\b", "tensorflow.keras"),
    (r"^tensorflow\.python\.keras\.api\._v1\.keras\b", "tensorflow.compat.v1.keras"),
    (r"^(tf_)?keras\.api\._v1\.keras\b", "tensorflow.compat.v1.keras"),
    (r"^tf_keras\.api\._v2\.keras\b", "tf_keras"),
    (r"^keras\.(api\.)?_tf_keras\.keras\b", "tensorflow.keras"),
    (r"^keras\.api(?=\.[a-z])", "keras"),
    (r"^tensorflow_estimator\.python\.estimator\.api\._v2\.estimator\b", "tensorflow.estimator"),
    (
        r"^tensorflow_estimator\.python\.estimator\.api\._v1\.estimator\b",
        "tensorflow.compat.v1.estimator",
    ),
    (r"^tensorboard\.summary\._tf\.summary\b", "tensorflow.summary"),
)

_COPY = re.compile(r"^(tensorflow\.(compat\.v[12]\.|python\.)?)?(keras\.)?(tf_keras\.)?(src\.)?")
_MOST = 3
_MOST_TRIED = 12
_MIRRORS = ("tensorflow.compat.v1", "tensorflow.keras", "tf_keras", "keras", "tensorflow")
_NOT_OFFERED = ("classes.", ".__internal__", ".raw_ops", ".compat.v1.compat")


def path_of(name: str) -> str | None:
    """None for what is no part of TensorFlow or Keras."""
    for generated, public in _GENERATED:
        name = re.sub(generated, public, name)
    return name if name.partition(".")[0] in ROOTS else None


def shown(path: str) -> str:
    """As people write it. What is private is always imported by its full name."""
    path = path.removeprefix("classes.")
    is_private = re.match(r"tensorflow\.(python|core|examples|tools|models)\b", path)
    return path if is_private else re.sub(r"^tensorflow\.", "tf.", path)


def _without_copy(path: str) -> str:
    """What follows the part that only says which copy of the API is meant."""
    return _COPY.sub("", path)


def other_places(path: str, releases: index.Releases) -> list[str]:
    """Paths that end in the same name and that the index has seen there, the likeliest first."""
    parent, _, name = path.rpartition(".")
    if index.shape(parent).listed:  # A member is looked for in the classes of the same name.
        found = [f"{each}.{name}" for each in index.homes(parent.rpartition(".")[2])]
    else:
        found = index.homes(name)
    found = [each for each in found if each != path and not any(map(each.count, _NOT_OFFERED))]
    if "keras" in path:  # The private copy has stood still since 2.6, and is no way out.
        found = [each for each in found if "keras" in each and ".python." not in each]
    if not index.present(path):  # For a name that never was, a namesake far away is no answer.
        found = [each for each in found if not _is_remote(each) or _is_remote(path)]
    ranked = sorted(found, key=lambda each: _distance(path, each))[:_MOST_TRIED]
    present = {each: index.present(each) for each in ranked}
    there = [each for each in ranked if present[each] & releases]
    there.sort(key=lambda each: (*_distance(path, each)[:3], -present[each].bit_count()))
    offered = list(filter(_is_offered, there))
    offered = [each for each in offered if ("keras" in each) == ("keras" in path)] or offered
    repeats = [each for each in offered if ".compat." in each][1:]
    return [each for each in offered if each not in repeats][:_MOST] or there[:1]


def class_paths(name: str) -> list[str]:
    """The classes that a message may mean by a bare name, the likeliest first."""
    return sorted((path for path in index.homes(name) if not _is_private(path)), key=usualness)


def usualness(path: str) -> tuple[bool, bool, bool, int, int]:
    """The paths that most code uses come first."""
    is_old = any(map(path.count, (".compat.", ".contrib.", ".legacy.", ".experimental.", "__")))
    is_short_cut = path.startswith(("tensorflow.optimizers", "tensorflow.losses"))
    return not path.startswith("tensorflow"), is_old, is_short_cut, path.count("."), len(path)


def _is_private(path: str) -> bool:
    return any(map(f"{path}.".count, (".python.", ".src.", ".core.", ".engine.", ".compiler.")))


def _distance(path: str, other: str) -> tuple[object, ...]:
    is_same_rest = _without_copy(other) == _without_copy(path)
    shared = set(_without_copy(path).split(".")) & set(_without_copy(other).split("."))
    is_for_keras = "keras" in path
    is_stray = ("keras" in other) != is_for_keras or (is_for_keras and ".compat." in other)
    root = min(place for place, each in enumerate(_MIRRORS) if other.startswith(each))
    return _is_private(other), is_stray, not is_same_rest, -len(shared), other.count("."), root


def _is_offered(path: str) -> bool:
    parent = path.rpartition(".")[0]
    return bool(index.scope(parent).public or index.shape(parent).listed)


def _is_remote(path: str) -> bool:
    return _is_private(path) or ".experimental." in path
