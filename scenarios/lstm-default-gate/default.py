"""One step of one unit, held against the formula of TensorFlow 1."""

import numpy as np
import tensorflow as tf

lstm = tf.keras.layers.LSTM(1, kernel_initializer="ones")
model = tf.keras.Sequential([tf.keras.layers.InputLayer((1, 1)), lstm])
found = model.predict(np.full((1, 1, 1), 1.5, "float32"), verbose=0).item()

gate = 0.2 * 1.5 + 0.5
trained = gate * np.tanh(gate * np.tanh(1.5))
assert abs(found - trained) < 1e-5, f"the LSTM gives {found:.4f} where it gave {trained:.4f}"
