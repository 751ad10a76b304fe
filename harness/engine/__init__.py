"""Run cells: from a request to stored results. `running/run.py` has the one call for it."""
