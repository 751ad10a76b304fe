"""Call TensorFlow directly on a symbolic tensor."""

import tensorflow as tf

inputs = tf.keras.Input((3,))
model = tf.keras.Model(inputs, tf.concat([inputs, inputs], axis=1))
assert model.output_shape == (None, 6)
