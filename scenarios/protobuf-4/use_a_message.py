"""Import TensorFlow, and send one of its messages through protobuf."""

import tensorflow as tf

serialized = tf.train.Int64List(value=[7]).SerializeToString()
assert list(tf.train.Int64List.FromString(serialized).value) == [7]
