"""One iterator keeps its state from one epoch to the next."""

import tensorflow as tf

tf.compat.v1.enable_v2_behavior()

dataset = tf.data.Dataset.range(40).shuffle(40, reshuffle_each_iteration=True).batch(40)
epochs = iter(dataset.repeat())
orders = [next(epochs).numpy().tolist() for _ in range(2)]
assert orders[0] != orders[1], "the second epoch repeated the order of the first"
