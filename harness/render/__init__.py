"""Results, drawn for people and for other programs."""
