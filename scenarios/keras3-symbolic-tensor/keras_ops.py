"""The functions of keras.ops take symbolic tensors."""

import tensorflow as tf

inputs = tf.keras.Input((3,))
model = tf.keras.Model(inputs, tf.keras.ops.concatenate([inputs, inputs], axis=1))
assert model.output_shape == (None, 6)
