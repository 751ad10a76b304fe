"""Where batches are carried out: this machine, or a cluster."""
