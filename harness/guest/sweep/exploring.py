"""Find valid calls of one callable, and vary them: options, dtypes, shapes and edge values."""

import contextlib
import inspect
import itertools
import re
from typing import Any, Callable, Dict, Iterator, List, Optional, Sequence, Set, Tuple

from . import domains, program
from .examples import Arguments, examples_of
from .program import DYNAMIC, EAGER, FUNCTIONAL, GRADIENT, GRAPH, RANKLESS, XLA, Call
from .running import Outcome, Watch, is_telling, run
from .subjects import Parameter, Subject, parameters_of
from .tensors import EDGES, Argument, Shape, Tensor, argument, source

Theme = Tuple[Shape, str]
"""The shape and dtype of a call's main input."""

_MOST_TRIES = 120
_MOST_CRASHES = 5
_NO_SUCH_CALL = re.compile(r"not available in GraphDef|eager execution|function value attribute")
_DTYPES = ("float64", "float16", "bfloat16", "int32", "uint8", "complex64")
_NAMES = ("x", "y", "z", *(f"x{number}" for number in range(4, 99)))
_CONTAINERS = {
    "a ragged tensor": "tf.RaggedTensor.from_tensor({}, lengths=np.arange({}) % 2 + 1)",
    "a sparse tensor": "tf.sparse.from_dense({})",
}


def explore(subject: Subject, watch: Watch, *, xla: bool) -> Dict[str, Any]:
    parameters = parameters_of(subject)
    defaults = {
        each.name: repr(each.default)
        for each in parameters
        if type(each.default) in (bool, int, float) and each.group == "make"
    }
    record = {"names": subject.names, "area": subject.area, "defaults": defaults}
    if subject.why_not_called:
        return dict(record, reason=subject.why_not_called)
    explorer = _Explorer(subject, parameters, watch, xla)
    return dict(
        record,
        reason=explorer.explore(),
        parameters=[each.name for each in parameters],
        trials=explorer.trials,
    )


class _Explorer:
    def __init__(
        self, subject: Subject, parameters: List[Parameter], watch: Watch, xla: bool
    ) -> None:
        self._subject, self._watch, self._xla = subject, watch, xla
        self._form = subject.form
        self.parameters = parameters
        self._required = [each for each in self.parameters if each.is_required]
        self._patterns = {each.key: domains.patterns(subject, each) for each in self.parameters}
        self._seen: Dict[str, Outcome] = {}
        self._modes: Sequence[str] = (EAGER,)
        self._why_none = ""
        self.trials: Dict[str, Dict[str, Any]] = {}

    def explore(self) -> Optional[str]:
        """Returns the reason, if there is nothing to compare."""
        themes = domains.themes(self._subject)
        theme, plain = self._search(themes)
        bases = [plain] if plain is not None else []
        if not self._watch.starting("examples"):
            for example in examples_of(self._subject, self.parameters):
                whole = {**self._first_choices(theme), **example}
                if self._try(whole)["state"] == "result" and whole not in bases:
                    bases.append(whole)
        if not bases:
            return self._why_none
        bases = list(itertools.dropwhile(self._is_random, bases))
        if not bases:
            return program.RANDOM
        first = bases[0]
        gradient = self._keep(first, (EAGER, GRADIENT)).get(GRADIENT, {})
        # Keras's gradients are made of TensorFlow's, so there once is enough.
        if gradient.get("state") == "result" and "keras" not in self._subject.module:
            self._modes = (EAGER, GRADIENT)
        self._trace(first)
        for example in bases[1:]:
            self._keep(example, self._modes, varied="an example from its docstring")
        self._vary_options(bases, theme)
        self._vary_tensors(first)
        return None

    # Finding a valid call.

    def _search(self, themes: Sequence[Theme]) -> Tuple[Theme, Optional[Arguments]]:
        """Change one argument at a time, and go on from each call whose error is a new one."""
        queue = [(theme, self._first_choices(theme)) for theme in themes]
        errors: Set[str] = set()
        fallback = None
        tries = itertools.chain(queue[:], self._changed(queue))
        del queue[:]
        for theme, arguments in itertools.islice(tries, _MOST_TRIES):
            outcome = self._try(arguments)
            if is_telling(outcome):
                return theme, arguments
            if outcome["state"] == "result" and not fallback:
                fallback = theme, arguments
                queue.insert(0, fallback)
            error = re.sub(r"\[[^]]*\]|\([^)]*\)|\b\d+\b", "", outcome.get("text", ""))
            error += str(len(arguments))
            if error not in errors and not fallback:
                errors.add(error)
                queue.insert(0 if len(self._seen) > len(themes) else len(queue), (theme, arguments))
            is_hopeless = outcome["state"] == "opaque" or _NO_SUCH_CALL.search(error)
            if is_hopeless or len(self._watch.fatal) >= _MOST_CRASHES:
                break
        return fallback or (themes[0], None)

    def _changed(self, queue: List[Tuple[Theme, Arguments]]) -> Iterator[Tuple[Theme, Arguments]]:
        while queue:
            theme, arguments = queue.pop(0)
            words = re.findall(r"\w+", self._try(arguments).get("text", "").lower())
            blamed = [each for each in self.parameters if each.name.lower() in words]
            blamed = [each for each in blamed if each.is_required or each.default is None]
            if {"none", "nonetype"} & set(words):  # The signature hides that one is needed.
                missing = (each for each in self.parameters if each.key not in arguments)
                blamed += [each for each in missing if self._values(each, theme, 1)][:1]
            columns = [
                [(each.key, value) for value in self._values(each, theme)]
                for each in (*blamed, *(each for each in self._required if each not in blamed))
            ]
            rest = itertools.chain(*itertools.zip_longest(*columns[len(blamed) :]))
            for key, value in filter(None, itertools.chain(*columns[: len(blamed)], rest)):
                if arguments.get(key) != value:
                    yield theme, {**arguments, key: value}

    def _is_random(self, arguments: Arguments) -> bool:
        call, seen = self._call(arguments), self._try(arguments)
        return any(self._run(call, [EAGER])[EAGER] != seen for _ in range(2))

    def _first_choices(self, theme: Theme) -> Arguments:
        wanted = (each for each in self.parameters if domains.is_given(self._subject, each))
        return {each.key: value for each in wanted for value in self._values(each, theme, 1)}

    def _values(self, parameter: Parameter, theme: Theme, most: int = 99) -> List[Argument]:
        (shape, dtype), allowed = theme, parameter.dtypes
        if allowed in (["resource"], ["variant"]):  # It is made of a tensor of any dtype.
            allowed = ()
        if allowed and dtype not in allowed:
            dtype = next((each for each in domains.DTYPES if each in allowed), allowed[0])
        is_pinned = (bool(allowed) and "float32" not in allowed) or len(allowed) == 1
        salt, values = self.parameters.index(parameter), []
        for pattern in list(itertools.chain(*self._patterns[parameter.key]))[:most]:
            if parameter.is_list and "<" in pattern and pattern[0] != "[":
                pattern = f"[{pattern}, {pattern}]"
            values.append(argument(pattern, shape, dtype, salt, is_pinned))
        return values

    # Varying it.

    def _trace(self, arguments: Arguments) -> None:
        if self._form[1].startswith(("over_", "with_", "from_", "list(")):  # These need values.
            return
        if self._subject.module.startswith(("keras.layers", "keras.ops")):
            self._keep(arguments, [FUNCTIONAL])
        elif self._is_of_python:
            self._keep(arguments, [RANKLESS])
        if self._keep(arguments, [DYNAMIC])[DYNAMIC]["state"] != "result":
            self._keep(arguments, [GRAPH])
        if self._xla:
            self._keep(arguments, [XLA])

    @property
    def _is_of_python(self) -> bool:
        """Whether it is TensorFlow's own Python, which takes other paths under tf.function."""
        return not self._subject.op and not self._subject.module.startswith(("keras", "compat"))

    def _vary_options(self, bases: Sequence[Arguments], theme: Theme) -> None:
        """Each alone, and then three at a time, since some act only together."""
        valid: List[Arguments] = []
        is_cheap = not (inspect.isclass(self._subject.target) or self._subject.op)
        others = [*bases[1:3], *_in_other_ranks(bases[0])] if is_cheap else []
        for parameter in self.parameters:
            values = self._values(parameter, theme, len(self._patterns[parameter.key][0]))
            found = []
            for value in (each for each in values if each != bases[0].get(parameter.key)):
                change = {parameter.key: value}
                if any(self._works(base, change) for base in bases[:2]):
                    found.append(change)
            valid += found[:1]
            if parameter is self.parameters[0] and is_cheap:
                others += [{**bases[0], **change} for change in found[:1]]
            elif "type" not in parameter.name:
                for base, change in itertools.product(others, found[:2]):
                    self._works(base, change, [EAGER], program.UNUSUAL)
        if self._subject.area in ("Keras losses", "Keras metrics"):
            # Labels of shape (n,) with a column of predictions are a common slip.
            labels = Tensor("bits", (4,), "float32", values=(0.0, 1.0, 1.0, 0.0))
            column = Tensor("unit", (4, 1), "float32", 1)
            group = "use" if self._form[2] else "make"
            self._works(bases[0], {(group, "y_true"): (labels,), (group, "y_pred"): (column,)})
        for start in range(0, len(valid) - 1, 2):
            self._works(bases[0], dict(it for each in valid[start:][:3] for it in each.items()))
        if len(valid) > 3:
            self._works(bases[0], dict(item for each in valid for item in each.items()))
        for change in valid if self._is_of_python and "{use}" not in self._form[1] else ():
            self._works(bases[0], change, [DYNAMIC])

    def _works(
        self,
        base: Arguments,
        change: Arguments,
        modes: Sequence[str] = (),
        input_class: str = program.ORDINARY,
    ) -> bool:
        said = ", ".join(f"{name}={_brief(value)}" for (_, name), value in change.items())
        input_class = program.UNUSUAL if "type=" in said else input_class
        outcomes = self._keep({**base, **change}, modes or self._modes, said, input_class)
        return bool(outcomes.get(EAGER, {}).get("state") == "result")

    def _vary_tensors(self, base: Arguments) -> None:
        tensors = _tensors(base)
        if not tensors:
            return
        main, floats = tensors[0], [each for each in tensors if each.is_float]
        alike = [each for each in tensors if each.shape == main.shape]

        def vary(said: str, which: Sequence[Tensor], change: Any, modes: Sequence[str]) -> None:
            is_edge = said in (*EDGES, "empty input")
            input_class = program.EDGE if is_edge else program.UNUSUAL
            self._keep(_replaced(base, which, change), modes, said, input_class)

        batched, fewer = _in_other_ranks(base)
        self._keep(batched, self._modes, "one more batch dimension", program.UNUSUAL)
        self._keep(fewer, [EAGER], "one dimension fewer", program.UNUSUAL)
        if len(alike) > 1 and len(main.shape) > 1:
            vary("broadcasting", alike[1:2], reshaped(main.shape[-1:]), self._modes)
            vary("broadcasting", alike[:1], reshaped(main.shape[-1:]), self._modes)
        free = [each for each in tensors if each.dtype == main.dtype and not each.is_pinned]
        is_class = inspect.isclass(self._subject.target)
        for dtype in ("float64", "int32") if is_class else _DTYPES:
            if free and main.dtype not in ("string", dtype):
                modes = self._modes if dtype == "complex64" else [EAGER]
                recast = lambda each, dtype=dtype: (each._replace(dtype=dtype),)  # noqa: E731
                vary(dtype, free, recast, modes)
        for said, pattern in _CONTAINERS.items():
            if len(main.shape) in (2, 3) and not self._subject.op:
                before, after = pattern.format("@", main.shape[0]).split("@")
                held = lambda each, ends=(before, after): (ends[0], each, ends[1])  # noqa: E731
                vary(said, alike, held, [EAGER])
        if domains.about(domains.NARROW, self._subject.names):
            return
        for edge in EDGES:
            at_edge = lambda each, edge=edge: (each._replace(domain=edge, values=None),)  # noqa: E731
            modes = self._modes if edge == "halves" else [EAGER]
            data = [each for each in floats if each.shape == floats[0].shape][:2]
            vary(edge, data, at_edge, modes)
        if main.shape:
            rows = [each for each in tensors if each.shape[:1] == main.shape[:1]]
            emptied = lambda each: reshaped((0, *each.shape[1:]))(each)  # noqa: E731
            vary("empty input", rows, emptied, [EAGER])

    # Running.

    def _try(self, arguments: Arguments) -> Outcome:
        """A call that kills the process is kept, though the search goes on without it."""
        try:
            call = self._call(arguments)
        except (ValueError, IndexError):  # Its domain has no tensor of that shape.
            return {"state": "raises", "text": ""}
        if call.key not in self._seen:
            outcome = self._seen[call.key] = self._run(call, [EAGER])[EAGER]
            if outcome["state"] in ("crashes", "hangs"):
                self._keep(arguments, [EAGER], "input that may be invalid", program.EDGE)
            if outcome["state"] == "opaque":
                self._why_none = f"it gives no tensor: {outcome['text']}"
            elif not self._why_none:
                self._why_none = f"no valid input was found: {outcome.get('text', '')}"
        return self._seen[call.key]

    def _keep(
        self,
        arguments: Arguments,
        modes: Sequence[str],
        varied: str = "",
        input_class: str = program.ORDINARY,
    ) -> Dict[str, Outcome]:
        outcomes: Dict[str, Outcome] = {}
        with contextlib.suppress(ValueError, IndexError):
            call = self._call(arguments)._replace(varied=varied, input_class=input_class)
            trial = self.trials.setdefault(call.key, {"call": call, "outcomes": {}})
            outcomes = trial["outcomes"]
            modes = [mode for mode in modes if mode != GRADIENT or call.continuous]
            if modes[0] not in outcomes:
                outcomes.update(self._run(call, modes))
        return outcomes or {modes[0]: {"state": "raises"}}

    def _run(self, call: Call, modes: Sequence[str]) -> Dict[str, Outcome]:
        return run(self._subject.target, call, modes, self._watch)

    def _call(self, arguments: Arguments) -> Call:
        inputs: List[Tuple[str, str, str]] = []
        groups: Dict[str, List[str]] = {"make": [], "use": []}
        keywords = []
        for parameter in (each for each in self.parameters if each.key in arguments):
            text = ""
            if not parameter.is_positional:
                text = parameter.name + "="
                keywords.append(parameter.name)
            for piece in arguments[parameter.key]:
                if isinstance(piece, Tensor):
                    inputs.append((_NAMES[len(inputs)], source(piece), piece.dtype))
                    piece = inputs[-1][0]
                text += piece
            groups[parameter.group].append(text.replace(", ]", "]"))
        filled = {group: ", ".join(texts) for group, texts in groups.items()}
        setup, expression = (str(each).format(**filled) for each in self._form[:2])
        return Call(inputs, setup, expression, keywords=keywords)


def _tensors(arguments: Arguments) -> List[Tensor]:
    return [each for value in arguments.values() for each in value if isinstance(each, Tensor)]


def reshaped(shape: Shape) -> Callable[[Tensor], Argument]:
    return lambda each: (each._replace(shape=shape, values=None),)


def _in_other_ranks(arguments: Arguments) -> List[Arguments]:
    """With one more batch dimension, and with one dimension fewer."""
    tensors = _tensors(arguments)
    alike = [each for each in tensors if each.shape == tensors[0].shape]
    shapes = [(2, *alike[0].shape), alike[0].shape[1:]] if alike else []
    return [_replaced(arguments, alike, reshaped(shape)) for shape in shapes]


def _replaced(
    arguments: Arguments, which: Sequence[Tensor], change: Callable[[Tensor], Argument]
) -> Arguments:
    return {
        key: tuple(
            piece
            for old in value
            for piece in (change(old) if isinstance(old, Tensor) and old in which else (old,))
        )
        for key, value in arguments.items()
    }


def _brief(value: Argument) -> str:
    return "".join(each if isinstance(each, str) else f"<{each.shape}>" for each in value)
