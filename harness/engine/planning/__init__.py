"""From a request to its cells, their jobs, and the copy of the user's files."""
