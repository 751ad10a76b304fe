"""Find the catalogue's failures in a log."""
