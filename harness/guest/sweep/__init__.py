"""Call TensorFlow's public API, and write down what each call gives. It may use NumPy."""
