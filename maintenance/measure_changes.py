"""Sweep each minor of the profile `all-releases` against the one before, from 1.15 on.

    python maintenance/measure_changes.py

It writes what `tf-harness api NAME` says of a name's results. Sweeps that were run are reused.
"""

import collections
import itertools
import json
import sys

from harness import api
from harness.engine.config import affected_releases
from harness.tools.explain.names.index import minor_of
from harness.tools.sweep import known

FIRST = (1, 15)
LONGEST = 70


def rows_of(answer: api.Sweep, minor: str) -> dict[str, list[list[object]]]:
    """Each silent change on ordinary input, or else a callable's most harmful change.

    A row has the fields of `KnownChange`, in their order.
    """
    rows = collections.defaultdict(list)
    for each in sorted(answer.changes, key=lambda change: change.harm):
        if each.harm == 0 or not (each.is_mended or rows.get(each.api)):
            texts = (each.circumstances, each.before, each.after)
            cut = (text if len(text) <= LONGEST else text[: LONGEST - 3] + "..." for text in texts)
            rows[each.api].append([minor, each.kind, each.input == "ordinary", *cut])
    return rows


def main() -> None:
    newest = {minor_of(each): each for each in affected_releases.measured_releases()}
    releases = [each for each in newest.values() if each.release >= FIRST]
    changes, names, gaps = collections.defaultdict(list), {}, []
    for old, new in itertools.pairwise(releases):
        answer = api.sweep(str(old), str(new))
        print(f"{old} to {new}: {len(answer.changes)} changes in {answer.compared}", flush=True)
        gaps += answer.incomplete
        aliases = {each.api: each.aliases for each in answer.changes}
        for name, rows in rows_of(answer, minor_of(new)).items():
            every = [each.removeprefix("tf.") for each in (name, *aliases[name])]
            usual = next((names[each] for each in every if each in names), every[0])
            names |= {each: usual for each in every if each not in names}
            changes[usual] += [row for row in rows if row not in changes[usual]]
    if gaps:
        sys.exit("\n".join(gaps))
    tables = {"aliases": {k: v for k, v in names.items() if k != v}, "changes": changes}
    text = f'"releases": {json.dumps(list(map(minor_of, releases)))}'
    for title, table in tables.items():
        lines = (f"{json.dumps(key)}: {json.dumps(table[key])}" for key in sorted(table))
        text += f',\n"{title}": {{\n' + ",\n".join(lines) + "\n}"
    known.FILE.write_text(f"{{{text}}}\n", "ascii")


if __name__ == "__main__":
    main()
