"""An HDF5 file holds the configuration and the weights, and no graph."""

import tensorflow as tf

sequence = tf.keras.Input((3, 1))
model = tf.keras.Model(sequence, tf.keras.layers.GRU(1)(sequence))

model.save("model.h5")
assert tf.keras.models.load_model("model.h5").count_params() == model.count_params()
