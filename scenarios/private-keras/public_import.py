"""The same model from the public package."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=(3,))])
assert model.predict(np.zeros((1, 3), "float32"), verbose=0).shape == (1, 2)
