import pytest

from harness.engine.judging.observation import Ending
from harness.engine.judging.unverifiable import why_no_test_ran

TEST = "def test_a(): assert False\n"
CLASS = "class A(tf.test.TestCase):\n  def testA(self): pass\n"


@pytest.mark.parametrize(
    ("name", "source", "unittests", "is_refused"),
    [
        ("test_a.py", TEST, None, True),
        ("a_test.py", "import os\nos.nice(1)\n" + CLASS, None, True),
        ("train.py", "", 0, True),
        ("train.py", TEST, None, False),
        ("test_a.py", "print(1)", None, False),
        ("test_a.py", TEST + "test_a()", None, False),
        ("test_a.py", TEST + "def go(): test_a()\ngo()", None, False),
        ("test_a.py", TEST + "[each() for each in globals().values()]", None, False),
        ("a_test.py", CLASS + "tf.test.main()", 1, False),
    ],
)
def test_only_a_sure_sign_says_that_no_test_ran(tmp_path, name, source, unittests, is_refused):
    (script := tmp_path / name).write_text(source)
    assert bool(why_no_test_ran(Ending(unittests=unittests), script)) is is_refused
