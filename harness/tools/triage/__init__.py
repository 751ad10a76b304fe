"""Take a bug report as it was filed, and find whether it is real and whether it is fixed."""
