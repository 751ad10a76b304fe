"""Saving works with either h5py."""

import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.save("model.h5")

assert tf.keras.models.load_model("model.h5").count_params() == 3
