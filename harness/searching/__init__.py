"""Bisect and blame: searches that know nothing of TensorFlow, and the probes that feed them."""
