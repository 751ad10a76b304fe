"""Hold a random sample of the shipped index of names against real imports."""

import json
import random
import zipfile

import pytest
from packaging.version import Version

from harness.tools.explain.names import index
from tests.driver import harness_json, x86_only

pytestmark = x86_only

SAMPLE = 400
CHECK = """
import functools, importlib, inspect, json, os


def holds(kind, start, *names):
    try:
        thing = importlib.import_module(start)
        if kind == "parameter":
            function = functools.reduce(getattr, names[:-1], thing)
            return names[-1] in inspect.signature(function).parameters
        functools.reduce(getattr, names, thing)
        return True
    except (ImportError, AttributeError, ValueError):
        return False


with open("questions.json") as file:
    answers = [holds(*question) for question in json.load(file)]
with open(os.path.join(os.environ["TF_HARNESS_ARTIFACTS"], "answers.json"), "w") as file:
    json.dump(answers, file)
"""


def claims(release, chance):
    """Questions, each with what the index says. Those that it denies come from other releases."""
    bit = index.bit(Version(release))
    with zipfile.ZipFile(index.FILE) as archive:
        shards = [each for each in archive.namelist() if each.startswith("modules/")]
        modules = sorted(path for each in shards for path in json.loads(archive.read(each)))
    # Only these are installed beside it, and a file that nothing loads may not be loadable.
    roots = ("tensorflow", "keras") if release >= "2.1" else ("tensorflow",)
    modules = [each for each in modules if each.split(".")[0] in roots and index.scope(each).listed]
    public = [each for each in modules if index.scope(each).public & bit]
    for module in chance.sample(modules, SAMPLE):
        scope = index.scope(module)
        start = module.split(".") if scope.public & bit else [module]
        if scope.listed & bit or not scope.importable & bit:
            yield ("module", module), bool(scope.importable & bit)
        if scope.listed & bit and scope.names:
            name = chance.choice(sorted(scope.names))
            if not index.scope(f"{module}.{name}").importable:
                yield ("name", *start, name), bool(scope.names[name][0] & bit)
    for module in chance.choices(public, k=2 * SAMPLE):
        name, (present, _) = chance.choice(
            sorted(index.scope(module).names.items()) or [("", (0, 0))]
        )
        if not present & bit:
            continue
        shape = index.shape(f"{module}.{name}")
        methods = sorted(each for each, (_, number) in shape.names.items() if number is not None)
        if shape.listed & bit and methods:
            method = chance.choice(methods)
            yield ("member", *module.split("."), name, method), bool(shape.names[method][0] & bit)
        elif shape.signed & bit and shape.parameters and not shape.listed:
            parameter = chance.choice(sorted(shape.parameters))
            yield (
                ("parameter", *module.split("."), name, parameter),
                bool(shape.parameters[parameter] & bit),
            )


@pytest.mark.parametrize("release", ["1.15.0", "2.16.1", "2.22.0"])
def test_the_index_agrees_with_real_imports(tmp_path, local, release):
    # An import can replace an attribute, so what is reached by attributes is asked first.
    said = dict(sorted(claims(release, random.Random(release)), key=lambda each: "." in each[0][1]))
    (tmp_path / "questions.json").write_text(json.dumps(list(said)))
    (tmp_path / "check.py").write_text(CHECK)
    flags = ["--tf", release, "--backend", local, "--artifacts", tmp_path / "out"]
    done = harness_json("run", "check.py", *flags, cwd=tmp_path)
    assert done.code == 0, done

    real = json.loads(next((tmp_path / "out").rglob("answers.json")).read_text())
    assert [each for each, truth in zip(said, real, strict=True) if said[each] != truth] == []
    kinds = {(question[0], truth) for question, truth in said.items()}
    assert len(kinds) == 8, "each kind of question is both affirmed and denied"
