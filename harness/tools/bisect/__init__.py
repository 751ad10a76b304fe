"""`bisect`: the release at which a result changes."""
