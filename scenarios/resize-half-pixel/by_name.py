"""Sampling from the corners takes the first and the third pixel."""

import tensorflow as tf

tf.compat.v1.enable_eager_execution()

row = tf.reshape([0.0, 10.0, 20.0, 30.0], [1, 1, 4, 1])
found = tf.image.resize(row, [1, 2]).numpy().ravel().tolist()
assert found == [0, 20], f"the row is resized to {found} where it was [0, 20]"
