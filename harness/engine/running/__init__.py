"""Carry out a plan: schedule its cells, run again what must be, and record the results."""
