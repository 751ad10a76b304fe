"""The files in which projects declare their dependencies: one module for each kind."""
