"""Making the iterator is enough."""

import tensorflow as tf

tf.compat.v1.enable_eager_execution()

dataset = tf.data.Dataset.from_tensor_slices([10, 20, 30])
assert next(iter(dataset)).numpy() == 10
