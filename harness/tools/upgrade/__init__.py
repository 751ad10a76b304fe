"""`upgrade`: how far a project can go as it is, and what gets it the rest of the way."""
