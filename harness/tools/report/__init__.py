"""The reports of a run, of one cell, of a plan and of the catalogue."""
