"""Make calls of one callable from arguments, run them, and keep those that are to be compared."""

import contextlib
import itertools
from typing import Any, Dict, List, Sequence, Tuple

from . import domains
from .examples import Arguments
from .program import EAGER, EDGE, GRADIENT, ORDINARY, Call
from .running import Outcome, Watch, run
from .subjects import Parameter, Subject
from .tensors import Argument, Shape, Tensor, argument, source

Theme = Tuple[Shape, str]
"""The shape and dtype of a call's main input."""

_NAMES = ("x", "y", "z", *(f"x{number}" for number in range(4, 999)))
_UNFIT = (ValueError, IndexError)
"""What is raised where a domain has no tensor of some shape."""


class Caller:
    def __init__(self, subject: Subject, parameters: List[Parameter], watch: Watch) -> None:
        self.subject, self.parameters, self.watch = subject, parameters, watch
        self.form = subject.form
        self.trials: Dict[str, Dict[str, Any]] = {}
        self._patterns = {each.key: domains.patterns(subject, each) for each in parameters}
        self._tried: Dict[str, Outcome] = {}

    def values(self, parameter: Parameter, theme: Theme, *, guesses: bool) -> List[Argument]:
        (shape, dtype), allowed = theme, parameter.dtypes
        if allowed in (["resource"], ["variant"]):  # It is made of a tensor of any dtype.
            allowed = ()
        if allowed and dtype not in allowed:
            dtype = next((each for each in domains.DTYPES if each in allowed), allowed[0])
        is_pinned = (bool(allowed) and "float32" not in allowed) or len(allowed) == 1
        salt, values = self.parameters.index(parameter), []
        for pattern in itertools.chain(*self._patterns[parameter.key][: 1 + guesses]):
            if parameter.is_list and "<" in pattern and pattern[0] != "[":
                pattern = f"[{pattern}, {pattern}]"
            values.append(argument(pattern, shape, dtype, salt, is_pinned))
        return values

    def first_choices(self, theme: Theme) -> Arguments:
        wanted = (each for each in self.parameters if domains.is_given(self.subject, each))
        return {it.key: each for it in wanted for each in self.values(it, theme, guesses=False)[:1]}

    def attempt(self, arguments: Arguments) -> Outcome:
        """Of a call that may be invalid. It is kept only if it kills the process."""
        try:
            call = self._call(arguments)
        except _UNFIT:
            return {"state": "raises", "text": ""}
        if call.key not in self._tried:
            self._tried[call.key] = self._run(call, [EAGER])[EAGER]
            if self._tried[call.key]["state"] in ("crashes", "hangs"):
                self.keep(arguments, [EAGER], "input that may be invalid", EDGE)
        return self._tried[call.key]

    def is_random(self, arguments: Arguments) -> bool:
        call, seen = self._call(arguments), self.attempt(arguments)
        return any(self._run(call, [EAGER])[EAGER] != seen for _ in range(2))

    def keep(
        self, arguments: Arguments, modes: Sequence[str], varied: str = "", kind: str = ORDINARY
    ) -> List[str]:
        """Run it for the comparison, and return the modes in which it gives a result."""
        outcomes: Dict[str, Outcome] = {}
        with contextlib.suppress(*_UNFIT):
            call = self._call(arguments)._replace(varied=varied, input_class=kind)
            outcomes = self.trials.setdefault(call.key, {"call": call, "outcomes": {}})["outcomes"]
            if modes[0] not in outcomes:
                possible = [mode for mode in modes if mode != GRADIENT or call.continuous]
                outcomes.update(self._run(call, possible))
        return [mode for mode in modes if outcomes.get(mode, {}).get("state") == "result"]

    def _run(self, call: Call, modes: Sequence[str]) -> Dict[str, Outcome]:
        return run(self.subject.target, call, modes, self.watch)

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
        setup, expression = (each.format(**filled) for each in self.form[:2])
        return Call(inputs, setup, expression, keywords=keywords)
