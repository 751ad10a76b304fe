"""The model that is saved and loaded, and the rows on which its predictions are compared."""

import numpy as np
import tensorflow as tf

ROWS = np.linspace(-1, 1, 12, dtype="float32").reshape(3, 4)


def build():
    features = tf.keras.Input((4,))
    hidden = tf.keras.layers.Dense(3, activation="tanh")(features)
    return tf.keras.Model(features, tf.keras.layers.Dense(2)(hidden))
