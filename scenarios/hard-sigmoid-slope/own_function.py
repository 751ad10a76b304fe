"""The formula of Keras 2, written out, is the same on every release."""

import numpy as np
import tensorflow as tf


def old_hard_sigmoid(x):
    return tf.clip_by_value(0.2 * x + 0.5, 0.0, 1.0)


gate = tf.keras.layers.Dense(1, activation=old_hard_sigmoid, kernel_initializer="ones")
model = tf.keras.Sequential([tf.keras.layers.InputLayer((1,)), gate])
found = model.predict(np.array([[-2.0]], "float32"), verbose=0).item()
assert abs(found - 0.1) < 1e-5, f"the gate gives {found:.4f} where the weights were trained for 0.1"
