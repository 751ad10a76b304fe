"""Compile one share of a library's modules. The arguments are LIBRARY SHARE SHARES.

It stands alone, since its text is given to `python -c`.
"""

import compileall
import os
import re
import sys
import warnings

_UNUSED = re.compile(r"[\\/](tests?|idlelib|lib2to3)[\\/].*test[^\\/]*\.py$")

library, share, shares = sys.argv[1:]
warnings.simplefilter("ignore")  # Packages carry files that do not compile. Those are passed over.
modules = [
    os.path.join(parent, name)
    for parent, _, names in os.walk(library)
    for name in names
    if name.endswith(".py") and not _UNUSED.search(os.path.join(parent[len(library) :], name))
]
for module in sorted(modules)[int(share) :: int(shares)]:
    compileall.compile_file(module, quiet=2)
