"""Compile one share of a library's modules. The arguments are LIBRARY SHARE SHARES.

It stands alone, since its text is given to `python -c`.
"""

import compileall
import os
import re
import sys
import warnings

_UNUSED = re.compile(r"[\\/](tests?|idlelib|lib2to3)[\\/].*test[^\\/]*\.py$")


def main(library: str, share: int, shares: int) -> None:
    """Packages carry files that do not compile, and those are passed over."""
    warnings.simplefilter("ignore")
    modules = [
        os.path.join(parent, name)
        for parent, _, names in os.walk(library)
        for name in names
        if name.endswith(".py") and not _UNUSED.search(os.path.join(parent[len(library) :], name))
    ]
    for module in sorted(modules)[share::shares]:
        compileall.compile_file(module, quiet=2)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
