"""Observe a target in columns, compare what was seen, and search by it."""
