"""Start one of the guest's programs: `python -m GUEST entry|supervisor|shell ARGUMENT...`."""

import sys

program, *arguments = sys.argv[1:]
if program == "entry":
    from .entry import main
elif program == "shell":
    from .supervisor import shell as main
else:
    from .supervisor import main
main(arguments)
