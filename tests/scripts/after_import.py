"""The same behaviours in a script that can be forked."""

import sys

import tensorflow  # noqa: F401

# isort: split
import behaviours

getattr(behaviours, sys.argv[1])()
