"""The cell's own functions are the ones that are never traced."""

import tensorflow as tf

sequence = tf.keras.Input((3, 1))
model = tf.keras.Model(sequence, tf.keras.layers.GRU(1)(sequence))

tf.saved_model.save(model, "exported")
