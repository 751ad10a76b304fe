"""Write projects for pytest: by hand, or at random from a seed."""

import json
import random
import textwrap

from tests import folders

RELEASE = "2.16.1"
PLUGINS = "pytest\npytest-xdist\npytest-rerunfailures\npytest-subtests\n"

_FIXTURES = """
    import pytest
    @pytest.fixture
    def fine(): yield
    @pytest.fixture
    def breaks_before(): raise OSError("before")
    @pytest.fixture
    def breaks_after():
        yield
        raise OSError("after")
    @pytest.fixture(scope="module")
    def skips(): pytest.skip("not here")
"""
_OVERRIDE = "import pytest\n@pytest.fixture\ndef fine(): raise KeyError('of this folder')\n"
_BODIES = [
    *["pass"] * 6,
    "print('\\u2501' * 3000); os.write(2, b'\\xff\\x00\\n')",
    "assert n % 2",
    "raise ValueError('caf\\x00\\x1b[1m')",
    "pytest.skip('no')",
    "pytest.xfail('known')",
    "sys.exit(3)",
    "first_time = not hasattr(os, NAME); setattr(os, NAME, 1); assert not first_time",
]
_MARKS = [*[""] * 6, "skip", "xfail", "xfail(strict=True)"]
_ARGUMENTS = [*["fine"] * 5, "breaks_before", "breaks_after", "skips", "absent", "capfd"]


def write(folder, files):
    return folders.write(folder, {name: textwrap.dedent(text) for name, text in files.items()})


def project(folder, files, **commands):
    """All share one environment. A command's tests are named `COMMAND:ID` if there are several."""
    matrix = {"matrix": {"tensorflow": RELEASE}, "project": {"commands": commands}}
    return write(folder, {"requirements.txt": PLUGINS, "matrix.yaml": json.dumps(matrix), **files})


def generated(seed, *, crashes):
    chance = random.Random(seed)
    files = {"conftest.py": _FIXTURES, "b/deep/conftest.py": _OVERRIDE}
    for number, folder in enumerate(["", "a/", "b/", "b/deep/", "z/"]):
        tests = [_test(chance, f"test_{number}_{at}") for at in range(chance.randint(3, 6))]
        if crashes and folder == "b/":
            tests.insert(chance.randrange(len(tests)), "def test_dies(): os.abort()\n")
        in_class = textwrap.indent(_test(chance, f"test_{number}", "self, "), "    ")
        source = ["import os, sys, pytest\n", *tests, "class TestIt:\n", in_class]
        files[f"{folder}test_{number}.py"] = "".join(source)
    files["a/test_broken.py"] = chance.choice(["import absent", "def (", "raise KeyError"])
    files["a/test_optional.py"] = "import pytest\npytest.importorskip('absent')"
    return files


def _test(chance, name, first=""):
    mark = chance.choice(_MARKS)
    body = chance.choice(_BODIES).replace("NAME", f"'{name}_%s' % n")
    ids = chance.sample(["x", "a::b", "c/d.py", "e f", "[g]", "\\u00e9"], chance.randint(1, 3))
    listed = ", ".join(f'"{each}"' for each in ids)
    return (
        (f"@pytest.mark.{mark}\n" if mark else "")
        + f"@pytest.mark.parametrize('n', range({len(ids)}), ids=[{listed}])\n"
        + f"def {name}({first}n, {chance.choice(_ARGUMENTS)}): {body}\n"
    )
