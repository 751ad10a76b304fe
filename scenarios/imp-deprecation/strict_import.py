"""Only this warning is made an error, so that no other deprecation hides it."""

import importlib
import warnings

warnings.filterwarnings("error", ".*imp module", DeprecationWarning)
importlib.import_module("tensorflow")
