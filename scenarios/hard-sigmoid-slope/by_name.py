"""In Keras 2, hard_sigmoid(-2) is 0.2 * -2 + 0.5."""

import numpy as np
import tensorflow as tf

gate = tf.keras.layers.Dense(1, activation="hard_sigmoid", kernel_initializer="ones")
model = tf.keras.Sequential([tf.keras.layers.InputLayer((1,)), gate])
found = model.predict(np.array([[-2.0]], "float32"), verbose=0).item()
assert abs(found - 0.1) < 1e-5, f"the gate gives {found:.4f} where the weights were trained for 0.1"
