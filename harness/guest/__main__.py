"""Start one of the guest's programs: `python -m GUEST entry|supervisor|shell ARGUMENT...`."""

import importlib
import sys

importlib.import_module("." + sys.argv[1], __package__).main(sys.argv[2:])
