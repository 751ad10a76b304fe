"""A run: plan the cells, execute them, judge what was observed."""
