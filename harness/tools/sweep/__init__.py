"""`tf-harness sweep`: call the public API on two builds, and report what differs."""
