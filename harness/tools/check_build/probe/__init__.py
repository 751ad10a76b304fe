"""Answer by running the build."""
