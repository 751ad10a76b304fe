"""The index of names, measured from the real releases, and the errors that it answers."""
