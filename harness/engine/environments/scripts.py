"""The script that stands for an entry point."""

import re
from pathlib import Path


def console_script(target: str) -> str:
    """`target` is `module:function`, perhaps with extras after it."""
    module, _, function = re.sub(r"\s|\[.*", "", target).partition(":")
    template = Path(__file__).with_name("console_script.py.in").read_text("utf-8")
    return template.format(module=module, function=function)
