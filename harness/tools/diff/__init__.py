"""`diff` and the gate: what changed between two runs."""
