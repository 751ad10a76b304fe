"""The names that files give to cases, symptoms and variables."""

import re
from typing import Annotated

from harness.config.document import from_text


def parse_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}", text):
        raise ValueError(f"'{text}' is not a name. Use letters, digits, dots and hyphens.")
    return text


def parse_variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise ValueError(f"'{text}' is not the name of an environment variable.")
    return text


Name = Annotated[str, from_text(parse_name)]
