"""A generator of dictionaries feeds a model with named inputs."""

import numpy as np
import tensorflow as tf


def rows():
    for _ in range(8):
        yield {"left": np.ones(4, "float32"), "right": np.ones(4, "float32")}, np.ones(1, "float32")


types = {"left": tf.float32, "right": tf.float32}, tf.float32
dataset = tf.data.Dataset.from_generator(rows, types)

left = tf.keras.Input((4,), name="left")
right = tf.keras.Input((4,), name="right")
output = tf.keras.layers.Dense(1)(tf.keras.layers.Add()([left, right]))
model = tf.keras.Model({"left": left, "right": right}, output)
model.compile(optimizer="sgd", loss="mse")
model.fit(dataset.batch(2), steps_per_epoch=4, verbose=0)
