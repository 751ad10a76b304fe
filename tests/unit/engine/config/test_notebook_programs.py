"""A program that a notebook's shell line starts, and that Colab has without being asked."""

from harness.engine.config.declarations.notebooks import add_notebook
from harness.engine.config.notebook import Notebook, NotebookCell
from harness.engine.config.requirements import Requirements


def test_a_known_program_is_installed_and_no_other_word_is(tmp_path):
    cells = (NotebookCell(1, "!pytest -q tests"), NotebookCell(2, "!pip list | grep pandas"))
    add_notebook(Notebook("it.ipynb", cells), tmp_path, found := Requirements())
    assert sorted(found.optional) == ["ipython", "pip", "pytest"]
