"""Where the guest runs."""
