"""The strict filter is back in force after the import."""

import importlib
import warnings

warnings.filterwarnings("error", ".*imp module", DeprecationWarning)
with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)
    importlib.import_module("tensorflow")
