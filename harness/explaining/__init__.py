"""Find the catalogue's failures in a log, and add to it one that is not there."""
