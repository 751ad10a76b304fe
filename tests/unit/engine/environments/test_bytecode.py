"""Compiling a library, with this Python as the environment's."""

import sys
from pathlib import Path

import pytest

from harness.engine.environments import install
from harness.errors import Fault


@pytest.mark.parametrize("cores", [1, 3, 64])
def test_every_module_is_compiled_except_tests_and_what_cannot_be(tmp_path, monkeypatch, cores):
    monkeypatch.setattr(install, "usable_cores", lambda: cores)
    library = tmp_path / "tests" / "a test of mine"
    wanted = {f"package/m{number}.py" for number in range(7)} | {"package/testing.py", "é.py"}
    for name in (*wanted, "package/tests/test_it.py"):
        (library / name).parent.mkdir(parents=True, exist_ok=True)
        (library / name).write_text("x = 1\n")
    (library / "old.py").write_text("print 'Python 2'\n")
    install.compile_bytecode(Path(sys.executable), library)
    compiled = {each.name.partition(".")[0] for each in library.rglob("*.pyc")}
    assert compiled == {Path(name).stem for name in wanted}


def test_a_compiler_that_does_not_finish_is_a_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(
        install, "compile_command", lambda python, *_: [python, "-c", "raise OSError"]
    )
    with pytest.raises(Fault, match="compiled the environment"):
        install.compile_bytecode(Path(sys.executable), tmp_path)
