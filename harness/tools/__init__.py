"""One package for each question that the harness answers."""
