"""Write scenarios: `new` starts one, and `accept` gives it measured expectations."""
