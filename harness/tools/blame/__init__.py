"""`blame`: the package that makes two environments differ."""
