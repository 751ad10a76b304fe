"""Turn a source tree into a wheel, in a container."""
