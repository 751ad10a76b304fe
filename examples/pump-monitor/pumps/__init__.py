"""Predict from four sensors whether a pump is about to fail."""
