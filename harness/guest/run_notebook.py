"""Run a notebook's cells through IPython in this process, where C++ logs reach the case's output.

The first exception ends it, and leaves this script as if it had been raised here.
"""

import importlib
import json
import os
import re
import subprocess
import sys
import warnings
from typing import Any, Optional

sys.path[0] = os.getcwd()
os.environ.setdefault("MPLBACKEND", "agg")

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

_DOWNLOAD = re.compile(r"\b(wget|curl|gdown|gsutil|kaggle|git +clone)\b")
# These choose Colab's TensorFlow, or draw in a browser.
_IDLE_MAGICS = ("matplotlib", "tensorboard", "tensorflow_version")

package = os.path.basename(os.path.dirname(os.path.abspath(__file__)))
record = importlib.import_module(package + ".case").CaseRecord(os.environ["TF_HARNESS_RECORD"])


class NotebookShell(InteractiveShell):  # type: ignore[misc]
    failure: Optional[BaseException] = None

    def showtraceback(self, *_: object, **__: object) -> None:
        """Magics such as %%time catch an exception, and only show it."""
        self.failure = self.failure or sys.exc_info()[1]

    showsyntaxerror = showindentationerror = showtraceback

    def system(self, command: str) -> None:
        """As in Jupyter, a command that fails does not stop the cell."""
        code = subprocess.call(self.var_expand(command, depth=1), shell=True)
        self.user_ns["_exit_code"] = code
        download = _DOWNLOAD.search(command)
        if code and download:
            record.add(failed_download=download.group(1))


def open_shell() -> Any:
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.colors = "nocolor"
    config.InteractiveShell.cache_size = 0
    shell = NotebookShell.instance(config=config)
    shell.displayhook.write_output_prompt = lambda: None
    for name in _IDLE_MAGICS:
        shell.register_magic_function(lambda line: None, "line", name)
    shell.register_magic_function(lambda line, cell: shell.system(cell), "cell", "shell")
    load = shell.find_line_magic("load_ext")
    shell.register_magic_function(
        lambda line: None if line.strip() == "tensorboard" else load(line), "line", "load_ext"
    )
    warnings.filterwarnings("ignore", "To exit: use")  # IPython's answer to `sys.exit`.
    return shell


def without_ipython(error: BaseException) -> BaseException:
    frames = error.__traceback__
    while frames and re.search(r"IPython|<decorator-gen", frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    return error.with_traceback(frames)


with open(os.environ["TF_HARNESS_CELLS"], encoding="utf-8") as file:
    cells = json.load(file)
sys.argv = sys.argv[1:]
shell = open_shell()
for number, source in cells:
    record.add(cell=f"{sys.argv[0]}, cell {number}")
    result = shell.run_cell(source, store_history=True)
    failure = shell.failure or result.error_before_exec or result.error_in_exec
    if failure is not None:
        raise without_ipython(failure)
record.add(cell=None)
