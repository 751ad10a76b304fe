"""Notebooks that run together are never judged on one another's pins."""

import pytest

from harness.engine.config.notebook import notebook_text


@pytest.mark.parametrize(
    ("first", "second", "flags", "code"),
    [
        ("six==1.15.0", "six==1.16.0", "--tf 2.30.0", 2),
        ("six==1.16.0", "six", "--tf 2.30.0", 0),
        ("tensorflow==2.30.0", "tensorflow==2.31.0", "", 2),
        ("tensorflow==2.30.0", "tensorflow==2.31.0", "--tf 2.30.0", 0),
    ],
)
def test_pins_that_contradict_are_refused(world, first, second, flags, code):
    for name, pin in (("a", first), ("b", second)):
        world.write(f"{name}.ipynb", notebook_text([f"!pip install {pin}"]))
    done = world.harness(f"run a.ipynb b.ipynb {flags}", json_too=False)
    assert done.code == code and ("Run them separately" in done.err) == bool(code), done
