"""Run a callable's docstring, and take the arguments with which it calls that callable."""

import ast
import contextlib
import inspect
import re
import textwrap
from typing import Any, Callable, Dict, Iterator, List, Sequence, Tuple

import numpy as np
import tensorflow as tf

from .subjects import Parameter, Subject, unwrapped
from .tensors import Argument, Tensor, literal

Arguments = Dict[Tuple[str, str], Argument]

_MOST = 6
_LARGEST = 256
_LONGEST_SIDE = 6
_PROMPT = re.compile(r"(?m)^ *>>> ?(.*(?:\n *\.\.\..*)*)")
_FENCE = re.compile(r"(?s)```\w*\n(.*?)```")
_UNSAFE = re.compile(
    r"\b(set_|enable|disable|use_|clear_|register|load|save|get_file|distribute|config\.|for "
    r"|while |fit\(|compile\(|predict\(|input\(|import |with |list\(|os\.|sleep|Session)"
)


class _Spy(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = ast.Call(ast.Name("spy", ast.Load()), [node.func], [])
        return node


def examples_of(subject: Subject, parameters: Sequence[Parameter]) -> List[Arguments]:
    """An argument that cannot be written as source text is left out."""
    doc, target = inspect.getdoc(subject.target) or "", unwrapped(subject.target)
    is_used = subject.form[2] is not None
    keeps_values = not re.search(r"rand|Dense\(|Embedding\(|np\.empty", doc)
    found: List[Arguments] = []
    made: List[Tuple[Any, Arguments]] = []

    def taken(group: str, args: Sequence[Any], options: Dict[str, Any]) -> Arguments:
        names = [each.name for each in parameters if each.group == group]
        star = next((at for at, name in enumerate(names) if name[0] == "*"), len(args))
        given = {**dict(zip(names, [*args[:star], args[star:]][: len(args)])), **options}
        arguments = {}
        for name in given.keys() & set(names) - {"name", "seed"}:
            with contextlib.suppress(TypeError):
                value = given[name]
                if group == "use" and _is_of(value, int):  # Keras wants all lists, or none.
                    value = np.array(value, "int32")
                written = tuple(_written(value, keeps_values))
                arguments[group, name] = ("*", *written) if name[0] == "*" else written
        return arguments

    def spy(function: Callable[..., Any]) -> Callable[..., Any]:
        owner = getattr(function, "__self__", function)
        is_use = owner is function or function.__name__ == subject.form[2]

        def called(*args: Any, **options: Any) -> Any:
            for instance, arguments in made:
                if instance is owner and is_use:
                    found.append({**arguments, **taken("use", args, options)})
                    raise InterruptedError  # Running it would only cost time.
            if unwrapped(function) is not target:
                return function(*args, **options)
            is_bound = owner is not function and not inspect.isclass(owner)
            arguments = taken("make", [owner, *args] if is_bound else args, options)
            if is_used:
                made.append((function(*args, **options), arguments))
                return made[-1][0]
            found.append(arguments)
            return function(*args, **options)

        return called

    names = {"tf": tf, "np": np, "keras": tf.keras, "layers": tf.keras.layers, "spy": spy}
    names.update(ops=getattr(tf.keras, "ops", None), Dataset=tf.data.Dataset, print=lambda *_: None)
    names[subject.name.rpartition(".")[2]] = subject.target
    for statement in _statements(doc):
        if len(found) < _MOST:
            with contextlib.suppress(Exception):
                tree = ast.fix_missing_locations(_Spy().visit(ast.parse(statement)))
                exec(compile(tree, "<example>", "exec"), names)
    unused = [own for _, own in made if not any(own.items() <= each.items() for each in found)]
    return (found + unused)[:_MOST]


def _statements(doc: str) -> List[str]:
    found = [re.sub(r"\n *\.\.\. ?", "\n", each) for each in _PROMPT.findall(doc)]
    for block in _FENCE.findall(doc):
        found += re.split(r"\n(?=[A-Za-z_])", textwrap.dedent(block))
    return [each for each in found if not _UNSAFE.search(each)]


def _written(value: Any, keeps_values: bool) -> Iterator[Any]:
    if value is None or type(value) in (bool, int, float, str, bytes):
        yield literal(value)
    elif isinstance(value, tf.DType):
        yield "tf." + value.name
    elif isinstance(value, tf.RaggedTensor):
        splits = [each.numpy().tolist() for each in value.nested_row_splits]
        yield "tf.RaggedTensor.from_nested_row_splits("
        yield from _written(value.flat_values, keeps_values)
        yield f", {splits})"
    elif isinstance(value, tf.SparseTensor):
        yield f"tf.SparseTensor({value.indices.numpy().tolist()}, "
        yield from _written(value.values, keeps_values)
        yield f", {value.dense_shape.numpy().tolist()})"
    elif isinstance(value, (np.ndarray, np.generic, tf.Tensor, tf.Variable)):
        yield _tensor(value, keeps_values)
    elif _is_of(value, float):
        yield _tensor(np.array(value, "float32"), keeps_values)
    elif isinstance(value, (list, tuple)):
        yield "[" if isinstance(value, list) else "("
        for each in value:
            yield from _written(each, keeps_values)
            yield ", "
        yield "]" if isinstance(value, list) else ")"
    else:
        raise TypeError(type(value))


def _is_of(values: Any, kind: type) -> bool:
    """Whether it is a list of such numbers, which could be a tensor."""
    kinds = set(map(type, tf.nest.flatten(values))) if isinstance(values, list) else set()
    with contextlib.suppress(ValueError):  # Its rows differ in length.
        return kind in kinds and kinds <= {int, kind} and np.array(values, float).size > 0
    return False


def _tensor(value: Any, keeps_values: bool) -> Tensor:
    """What may have come from a random stream keeps only its shape."""
    array = np.asarray(value.numpy() if hasattr(value, "numpy") else value)
    dtype = "string" if array.dtype.kind in "OSU" else array.dtype.name
    if isinstance(value, np.ndarray):  # NumPy's default dtypes depend on its version and system.
        dtype = {"float64": "float32", "int64": "int32"}.get(dtype, dtype)
    if array.dtype.kind not in "biufcOSU":
        raise TypeError(array.dtype)
    if keeps_values and array.size <= _LARGEST:
        values = array.ravel().tolist()
        if dtype == "string" and not all(isinstance(each, (str, bytes)) for each in values):
            raise TypeError("it holds objects")
        if array.dtype.kind == "f":
            values = [float(format(each, ".7g")) for each in values]
        return Tensor("any", array.shape, dtype, values=tuple(values))
    longest = _LONGEST_SIDE if array.ndim < 5 else _LONGEST_SIDE // 2
    shape = tuple(min(side, longest) for side in array.shape)
    return Tensor("unit" if "float" in dtype else "bits", shape, dtype, len(shape))
