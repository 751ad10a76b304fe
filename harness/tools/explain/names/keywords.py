"""Answer the errors of a function or a layer that refuses a keyword."""

import re
from collections.abc import Iterator

from packaging.version import Version

from harness.tools.explain.finding import Finding, Reader
from harness.tools.explain.names.index import shipped_index
from harness.tools.explain.names.places import class_paths, usualness
from harness.tools.explain.names.spelling import OFFERED_AS, path_of, shown
from harness.tools.explain.names.telling import Teller
from harness.tools.explain.occurrence import Occurrence

# The classes whose methods a message may mean, where it names a method alone.
_OWNERS = ("Model", "Layer", "Dataset", "Optimizer", "ImageDataGenerator", "Saver", "Session")
_OVERRIDDEN = ("call", "build", "train_step", "test_step", "get_config", "compute_output_shape")


def _keyword(seen: Occurrence, release: Version | None) -> Finding | None:
    name, layer = seen.parts["name"], seen.parts.get("layer")
    function = f"{layer}.__init__" if layer else "__init__"
    if seen.after.startswith("()"):
        function = re.split(r"[^\w.]", seen.before[-200:])[-1]
    index = shipped_index()
    named = [path for path in dict.fromkeys(_callees(function, seen)) if index.shape(path).signed]
    having = [path for path in named if name in index.shape(path).parameters]
    is_ours = seen.names_tensorflow and not seen.is_another_librarys
    is_keras_own = not seen.after.startswith("()")
    teller = Teller(index, release)
    for path in having:
        shape = index.shape(path)
        if shape.signed & ~shape.parameters[name] or len(having) == 1:
            is_refused = not shape.parameters[name] & index.bit(release)
            is_sure = is_refused and shape.signed != shape.parameters[name]
            is_sure = is_sure and (is_ours or function not in ("fit", "predict", "__init__"))
            is_sure = is_sure and function not in _OVERRIDDEN
            doubt = None if is_sure else f"It is this if the call is one of {shown(path)}."
            return teller.of_parameter(path, name).unless(doubt)
    if function == "__init__" and not named and (is_keras_own or "keras" in seen.traceback):
        newer = [each for each in index.takers(name) if _came_or_went(each, name)]
        named = sorted(newer, key=lambda each: (".keras.layers." not in each, usualness(each)))
    if not named:
        return None
    finding = teller.of_parameter(named[0], name)
    is_told = is_ours or is_keras_own or "." in function or (function == "fit" and finding.nearest)
    return (
        finding.unless(f"It is this if the call is one of {shown(named[0])}.") if is_told else None
    )


def _came_or_went(path: str, parameter: str) -> bool:
    shape = shipped_index().shape(path)
    return shape.signed != shape.parameters.get(parameter, shape.signed)


def _callees(function: str, seen: Occurrence) -> Iterator[str]:
    """What a message's function may be, the likeliest first."""
    index = shipped_index()
    owner, _, name = function.rpartition(".")
    name = re.sub(r"_v[12]$", "", name)
    if owner:
        for path in class_paths(index, OFFERED_AS.get(owner, owner.rpartition(".")[2])):
            yield path if name == "__init__" else f"{path}.{name}"
        return
    for call in reversed(re.findall(r"([A-Za-z_][\w.]*)\(", seen.code)):
        last = call.rpartition(".")[2]
        if last == name or (name == "__init__" and last[:1].isupper()):
            yield from filter(None, [path_of(call)])
            yield from class_paths(index, last)[: 1 if name == "__init__" else 0]
    if name != "__init__":
        yield from (f"{path}.{name}" for each in _OWNERS for path in class_paths(index, each)[:1])
        yield from class_paths(index, name)


READERS = (
    Reader(r"\(\) got an unexpected keyword argument '(?P<name>\w+)'", _keyword),
    Reader(r"Unrecognized keyword arguments passed to (?P<layer>\w+): \{'(?P<name>\w+)'", _keyword),
    Reader(r"Keyword argument not understood:', '(?P<name>\w+)'", _keyword),
)
