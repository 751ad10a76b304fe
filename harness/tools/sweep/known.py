"""The changes that sweeps between neighbouring minors found. `measure_changes.py` writes them."""

import functools
import json
import re
from pathlib import Path
from typing import Any

from harness.engine.results.record import Record

FILE = Path(__file__).with_name("known.json")

_PACKAGE = re.compile(r"^(tensorflow|tf)\.(compat\.v2\.)?|^(?=keras\.)")


class KnownChange(Record):
    release: str
    """The first minor that has it."""
    kind: str
    is_ordinary: bool
    """Whether it shows on ordinary input."""
    circumstances: str
    before: str
    after: str

    @property
    def sentence(self) -> str:
        where = f" ({self.circumstances})" if self.circumstances else ""
        return f"{self.kind}{where}: {self.before} -> {self.after}"


def changes_to(name: str) -> list[KnownChange]:
    """Oldest first, by any name of a callable."""
    known, name = _known(), _PACKAGE.sub("", name)
    rows = known["changes"].get(known["aliases"].get(name, name), ())
    return [KnownChange(**dict(zip(KnownChange.model_fields, row, strict=True))) for row in rows]


@functools.cache
def _known() -> dict[str, Any]:
    return dict(json.loads(FILE.read_bytes()))
