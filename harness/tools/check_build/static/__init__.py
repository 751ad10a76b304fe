"""Answer by reading a wheel or an installed package, with none of its code run."""
