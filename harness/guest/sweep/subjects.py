"""List the public callables, each once, with their parameters and how they are called."""

import contextlib
import functools
import inspect
import re
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

import tensorflow as tf

from . import domains

REQUIRED = inspect.Parameter.empty

# The modules of each area. A callable is filed under the first that has it.
_AREAS = {
    "math": "math math.special bitwise",
    "linalg": "linalg linalg.experimental",
    "nn": "nn nn.experimental",
    "image": "image",
    "signal": "signal",
    "strings": "strings",
    "sparse and ragged": "sparse ragged sets RaggedTensor",
    "tensors": ". quantization random",
    "NumPy API": "experimental.numpy",
    "tf.data": "data.Dataset data data.experimental",
    "Keras layers": "keras.layers keras.activations keras.constraints keras.regularizers",
    "Keras losses": "keras.losses",
    "Keras metrics": "keras.metrics",
    "Keras optimizers": "keras.optimizers keras.optimizers.schedules",
    "keras.ops": "keras.ops keras.ops.image keras.ops.linalg keras.ops.nn",
    "keras.backend": "keras.backend",
    "raw ops": "raw_ops",
}
_OF_VERSION_1 = ("math", "linalg", "nn", "image", "strings", "sparse", "ragged", "losses")
_NUMPY_BEHAVIOUR = "tf.experimental.numpy.experimental_enable_numpy_behavior()"

# By the module of a class: its setup, its expression, and the method that takes `use`.
_FORMS: Dict[str, Tuple[str, str, Optional[str]]] = {
    "keras.layers": ("layer = API({make})\nset_weights(layer, {use})", "layer({use})", "call"),
    "keras.losses": ("", "API({make})({use})", "__call__"),
    "keras.constraints": ("", "API({make})({use})", "__call__"),
    "keras.regularizers": ("", "API({make})({use})", "__call__"),
    "keras.metrics": ("", "over_updates(API({make}), {use})", "update_state"),
    "keras.optimizers": ("", "over_steps(API({make}), {use})", "start"),
    "keras.optimizers.schedules": ("", "list(map(API({make}), {use}))", "steps"),
    "linalg": ("", "over_methods(API({make}))", None),
}


class Parameter(NamedTuple):
    name: str
    group: str
    """`make` goes to the callable, and `use` to the object that it makes."""
    default: Any = REQUIRED
    is_positional: bool = True
    doc: str = ""
    dtypes: Sequence[str] = ()
    """Those that the op registry allows."""
    is_list: bool = False
    choices: Sequence[str] = ()
    """The op registry's, as source text."""
    is_enumerated: bool = False

    @property
    def is_required(self) -> bool:
        return self.default is REQUIRED

    @property
    def is_dataset(self) -> bool:
        return "variant" in self.dtypes and "dataset" in self.name

    @property
    def key(self) -> Tuple[str, str]:
        return self.group, self.name


class Subject(NamedTuple):
    names: List[str]
    """The usual one comes first."""
    area: str
    target: Any
    op: Any = None
    """Its entry in the op registry."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def module(self) -> str:
        return self.name.rpartition(".")[0][len("tf.") :]

    @property
    def form(self) -> Tuple[str, str, Optional[str]]:
        if inspect.isclass(self.target) and self.module in _FORMS:
            return _FORMS[self.module]
        setup = _NUMPY_BEHAVIOUR if changes_tensors(self.name) else ""
        if self.op and any(each.type == tf.resource for each in self.op.input_arg):
            return setup, "with_variables(lambda handle: API({make}))", None
        return setup, domains.about(domains.WRAPPED, self.names) or "API({make})", None

    @property
    def why_not_called(self) -> Optional[str]:
        if self.op and self.op.is_stateful:
            is_of_variables = domains.OF_VARIABLES.search(self.op.name)
            if not is_of_variables:
                return "it is random, or works on files, queues or other state"
        if self.op and any(each.is_ref for each in self.op.input_arg):
            return "it needs the reference variables of TensorFlow 1"
        return domains.about(domains.NOT_CALLED, self.names[:1])


def changes_tensors(name: str) -> bool:
    """The NumPy API's switch cannot be undone, so its calls come last in a process."""
    return name.startswith("tf.experimental.numpy.")


def named(name: str) -> Any:
    return functools.reduce(getattr, name.split(".")[1:], tf)


def unwrapped(target: Any) -> Any:
    while not inspect.isclass(target):
        decorator = getattr(target, "_tf_decorator", None)
        inner = getattr(decorator, "decorated_target", getattr(target, "__wrapped__", None))
        if inner is None:
            break
        target = inner
    return getattr(target, "__func__", target)


def every() -> Iterator[Subject]:
    modules = [(area, path) for area, paths in _AREAS.items() for path in paths.split()]
    modules += [("compat.v1", "compat.v1." + path) for path in _OF_VERSION_1]
    found: Dict[object, Dict[str, str]] = {}
    for area, path in modules:
        for name, target in _members(("tf." + path).rstrip(".")):
            inner = unwrapped(target)
            is_plain = inspect.isfunction(inner) and not inner.__closure__
            identity = (inner.__code__.co_filename, inner.__code__) if is_plain else id(inner)
            found.setdefault(identity, {})[name] = area
    for areas in found.values():
        names = list(areas)
        target = unwrapped(named(names[0]))
        # TensorFlow lists a function's own name first. Of Keras's, it is the one in its source.
        own = ["tf." + each for each in vars(target).get("_tf_api_names", ())[:1]]
        own += [names[0].rpartition(".")[0] + "." + getattr(target, "__name__", "")]
        usual = next(name for name in [*own, names[0]] if name in areas)
        names.sort(key=lambda name: name != usual)
        ops = [name.rpartition(".")[2] for name in names if name.startswith("tf.raw_ops.")]
        yield Subject(names, areas[usual], named(usual), _op(ops[0]) if ops else None)


def _members(path: str) -> Iterator[Tuple[str, Any]]:
    try:
        module = named(path)
    except AttributeError:
        return
    for name in sorted(each for each in dir(module) if each[0] != "_"):
        with contextlib.suppress(AttributeError, ImportError):  # Some are loaded on first use.
            target = getattr(module, name)
            inner = unwrapped(target)
            is_ours = str(getattr(inner, "__module__", "")).startswith(
                ("tensorflow", "keras", "tf")
            )
            if is_ours and (inspect.isfunction(inner) or inspect.isclass(inner)):
                yield path + "." + name, target


def _op(name: str) -> Any:
    from tensorflow.python.framework import op_def_registry as registry

    return registry.get(name) if hasattr(registry, "get") else registry.get_registered_ops()[name]


def parameters_of(subject: Subject) -> List[Parameter]:
    target, method = subject.target, subject.form[2]
    is_class = inspect.isclass(target)
    doc = (inspect.getdoc(target) or "") + "\n" + ((is_class and target.__init__.__doc__) or "")
    found = _signature(target.__init__ if is_class else target, "make", doc)[is_class:]
    if subject.op:
        return [_registered(each, subject.op) for each in found]
    if method and hasattr(target, method):
        used = _signature(getattr(target, method), "use", doc)[1:]
        return found + (used or [Parameter("inputs", "use")])
    if method:
        found.append(Parameter(method, "use"))
    if method == "start":
        found += [Parameter("steps", "use", 3), Parameter("sparse", "use", False)]
    return found


def _signature(function: Any, group: str, doc: str) -> List[Parameter]:
    found = []
    if not inspect.isfunction(unwrapped(function)):  # It is written in C.
        return []
    for each in inspect.signature(unwrapped(function)).parameters.values():
        if each.kind is each.VAR_POSITIONAL:
            found.append(Parameter("*" + each.name, group))
        elif each.kind is not each.VAR_KEYWORD and each.name != "cls":
            entry = re.search(rf"(?m)^( *){each.name}\b[^:\n]{{0,30}}:(.*(\n\1 .*)*)", doc)
            is_positional = each.default is REQUIRED and each.kind is not each.KEYWORD_ONLY
            text = entry.group(2) if entry else ""
            found.append(Parameter(each.name, group, each.default, is_positional, text))
    return found


def _registered(parameter: Parameter, op: Any) -> Parameter:
    """A raw op takes only keywords."""
    parameter, name = parameter._replace(is_positional=False), parameter.name.rstrip("_")
    attributes = {each.name: each for each in op.attr}
    for each in (each for each in op.input_arg if each.name == name):
        typed_by = attributes.get(each.type_attr or each.type_list_attr)
        allowed = typed_by.allowed_values.list.type if typed_by else [each.type]
        is_list = bool(each.number_attr or each.type_list_attr)
        dtypes = _dtype_names(allowed) or domains.DTYPES
        return parameter._replace(dtypes=dtypes, is_list=is_list)
    if name not in attributes:
        return parameter
    allowed, kind = attributes[name].allowed_values.list, attributes[name].type
    choices = [repr(each.decode()) for each in allowed.s]
    choices += ["tf." + each for each in domains.DTYPES if each in _dtype_names(allowed.type)][:4]
    usual = domains.BY_ATTRIBUTE_TYPE.get(kind, ())
    return parameter._replace(choices=choices or usual, is_enumerated=bool(choices))


def _dtype_names(numbers: Sequence[int]) -> List[str]:
    names = []
    for number in numbers:
        with contextlib.suppress(TypeError, KeyError):  # Python lacks some of the registry's.
            names.append(tf.as_dtype(number).name)
    return names
