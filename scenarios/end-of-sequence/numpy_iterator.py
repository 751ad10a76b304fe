"""Collect a dataset into a list."""

import tensorflow as tf

numbers = list(tf.data.Dataset.range(5).as_numpy_iterator())
assert numbers == [0, 1, 2, 3, 4], numbers
