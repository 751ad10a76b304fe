"""A stand-in for the guest's sweep, whose API is a table that a test writes."""

import base64
import dataclasses
import json

import numpy as np

from harness.guest.sweep.program import RECORDS, Call, Share
from harness.tools.sweep.records import Array, CallOutcome, CallState
from tests.unit.fakes import passes

X = [("x", 'tf.constant([1.0], "float32")', "float32")]
PLAIN = Call(X, "", "API(x)")
RAISES = CallOutcome(CallState.RAISES, "ValueError: that is not the right rank")
CRASHES = CallOutcome(CallState.CRASHES, "SIGABRT")
HANGS = CallOutcome(CallState.HANGS, "no result in 5 s")


def array(values, dtype="float32"):
    if dtype == "string":
        return Array(dtype, (len(values),), ascii(values))
    values = np.array(values, dtype)
    return Array(
        dtype, values.shape, f"{values.dtype.str}:{base64.b64encode(values.tobytes()).decode()}"
    )


def gives(values, dtype="float32", **more):
    return CallOutcome(CallState.RESULT, arrays=(array(values, dtype),), **more)


def varied(option, input_class="ordinary"):
    return Call(X, "", f"API(x, {option})", input_class, option, [option.partition("=")[0]])


@dataclasses.dataclass
class Function:
    """An outcome may be a list, of what it gives in one process after another."""

    outcome: object = None
    others: tuple = ()
    """More calls that its side finds, each with its outcome."""
    unfound: object = RAISES
    """What it gives for any other call."""
    aliases: tuple = ()
    facts: dict = dataclasses.field(default_factory=dict)

    def trial(self, call):
        known = {each.key: outcome for each, outcome in ((PLAIN, self.outcome), *self.others)}
        outcome = known.get(call.key) or self.unfound
        if isinstance(outcome, list):
            outcome = outcome.pop(0) if len(outcome) > 1 else outcome[0]
        return {"call": call, "outcomes": {"eager": dataclasses.asdict(outcome)}}

    def swept(self, name):
        calls = [PLAIN, *(call for call, _ in self.others)] if self.outcome else []
        parameters = [each for call in calls for each in call.keywords]
        trials = {call.key: self.trial(call) for call in calls}
        record = {"names": [name, *self.aliases], "area": "math", "trials": trials}
        return record | {"parameters": parameters} | self.facts


def guest(apis):
    """A behaviour for the fake site. `apis` has each release's functions, by name."""

    def behaviour(started):
        api = apis[started.tensorflow]
        every = {alias: each for name, each in api.items() for alias in (name, *each.aliases)}
        asked = json.loads((started.files / started.args[-1]).read_text())
        if "share" in asked:
            share = Share(*asked["share"])
            own = [name for name, each in api.items() if share.holds([name, *each.aliases])]
            records = [{"names": list(every)}, *(api[name].swept(name) for name in own)]
        else:
            records = []
            for each in asked["callables"]:
                calls = [Call(*fields) for fields, _ in each["calls"]]
                trials = {call.key: every[each["name"]].trial(call) for call in calls}
                records.append({"names": [each["name"]], "trials": trials})
        return passes(files={RECORDS: "\n".join(map(json.dumps, records))})

    return behaviour
