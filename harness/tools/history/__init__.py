"""`history`: what the stored runs say of one target."""
