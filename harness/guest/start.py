"""`python start.py RECORD SCRIPT ARGUMENT...` runs a case in a fresh Python."""

import os
import sys

sys.path[0], package = os.path.split(os.path.dirname(os.path.abspath(__file__)))
__import__(package + ".case").case.run(sys.argv[1], sys.argv[2], sys.argv[3:])
