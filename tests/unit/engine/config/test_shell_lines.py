"""Install commands are found in a cell as IPython and the shell see them, and only they go."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.engine.config.shell_lines import (
    installs_by_cell,
    is_computed,
    modules_run,
    with_escapes,
    without_installs,
)


def installs(*sources):
    return [each for cell in installs_by_cell(sources) for each in cell]


@pytest.mark.parametrize(
    ("cell", "left"),
    [
        ("!pip install six", "pass"),
        ("pip install six  # don't ask", "pass"),
        ("%pip install 'six' > /dev/null 2>&1", "pass"),
        ("%uv pip install six", "pass"),
        ("if x:\n    ! pip3 install \\\n  six\ny = 1", "if x:\n    pass\n\ny = 1"),
        ("!{sys.executable} -m pip install six", "pass"),
        ("!sudo -H /usr/bin/python3.7 -mpip install six", "pass"),
        ("!pip install six && mkdir data", "!echo && mkdir data"),
        ("%pip install six; echo done", "!echo; echo done"),
        ("!mkdir a&&pip install six|tee log", "!mkdir a&&echo|tee log"),
        ("!pip install six | grep -v satisfied", "pass"),
        ("!pip install 2> log six", "!echo 2> log"),
        ("!pip install six>=1.0", "!echo>=1.0"),
        ("!pip install six || pip install seven", "pass"),
        ("!(cd . && pip install six) &> log", "!(cd . && echo) &> log"),
        ("out = !pip install six", "out = !echo"),
        ("%%capture\n!pip install six\nx = 1", "%%capture\npass\nx = 1"),
        ("%%bash\nif a; then pip install six; fi\nls", "%%bash\nif a; then echo; fi\nls"),
        ("%%time\n%%sh\npip install \\\n six\nls", "%%time\n%%sh\necho \\\n\nls"),
        ("%%bash\ncat <<'E'\nit's\nE\npip install six", "%%bash\ncat <<'E'\nit's\nE\necho"),
        ("!echo it\\'s (\n!pip install six", "!echo it\\'s (\npass"),
        ("x = '''a'''  # (\n!pip install six", "x = '''a'''  # (\npass"),
    ],
)
def test_only_the_command_is_taken_out(cell, left):
    assert [(each.action, each.words) for each in installs(cell)] == [("install", ("six",))]
    assert without_installs(cell) == left


@pytest.mark.parametrize(
    "cell",
    [
        "%%writefile setup.sh\npip install six\n!pip install six",
        "# A title\n%%writefile setup.sh\n!pip install six",
        "%%html\n!pip install six",
        "text = '''\n!pip install six\n'''",
        "x = (a\n%pip install)",
        "# !pip install six",
        "!echo pip install six",
        "!echo 'a; pip install six' # ; pip install six",
        "!python train.py pip install six",
        "!pip show install",
        "!pip install 'six",
        "x = 1\npip install six",
        "%%bash\ncat > a.sh <<-END\n\tpip install six\n\tEND",
        '%%bash\necho "\npip install six\n"',
    ],
)
def test_what_installs_nothing_is_untouched(cell):
    assert (installs(cell), without_installs(cell)) == ([], cell)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pip --timeout 9 install -qr a", ("pip", "install", "--timeout", "9", "-qr", "a")),
        ("pip install \"a; os_name=='nt'\" b#c", ("pip", "install", "a; os_name=='nt'", "b#c")),
        ("uv -q pip install a", ("uv", "install", "-q", "a")),
        ("yes | pip uninstall a", ("pip", "uninstall", "a")),
        ("pip config set global.index-url u", ("pip", "config", "set", "global.index-url", "u")),
        ("sudo apt-get -y install a", ("apt", "install", "-y", "a")),
        ("mamba install a", ("conda", "install", "a")),
        ("python setup.py develop", ("setup.py", "develop")),
    ],
)
def test_the_words_are_those_that_the_program_would_get(line, expected):
    (found,) = installs(f"!{line}")
    assert (found.program, found.action, *found.words) == expected


@pytest.mark.parametrize(
    "line",
    [
        "pip install $(cat a | grep -v $(echo b c) d)",
        "pip install `cat a b`",
        "pip install {' '.join(a + b)}",
        "pip install { name }",
        'pip install "$(echo "a b" c)"',
        "pip install <(echo a b)",
        "cat list | xargs -n 1 pip install",
    ],
)
def test_no_part_of_a_computed_word_stands_alone(line):
    (found,) = installs(f"!{line}")
    assert [is_computed(word) for word in found.words] == [True]


def test_a_command_has_the_folder_and_the_variables_that_it_would_run_with():
    first, second = installs(
        "%cd a\n%env PIP_INDEX_URL one",
        "!cd b && export X=1 && Y=2 pip install -r list",
        "!pip install -r list",
    )
    assert (first.folder, first.variables) == ("a/b", {"PIP_INDEX_URL": "one", "X": "1", "Y": "2"})
    assert (second.folder, second.variables) == ("a", {"PIP_INDEX_URL": "one"})


def test_the_modules_that_a_cell_runs_are_known():
    assert modules_run("!pip install a\n!pytest -m b && python -m c.d\n!ls -m e") == {"pytest", "c"}
    assert modules_run("%pip list") == {"pip"}


def test_pasted_commands_get_their_escape():
    text = "pip install a\nimport a\n'''\npip install b\n'''\n!pip install c"
    assert with_escapes(text) == f"!{text}"


PIECES = [*"!%\n\\'\"`(){}<>|&;#$= ", "pip install ", "%%bash\n", "<<", "six", "cd ", "do "]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_can_be_read(text):
    left = without_installs(text)
    assert (left != text) == bool(installs(text))
