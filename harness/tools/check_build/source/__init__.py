"""Answer from a source tree, before it is compiled."""
