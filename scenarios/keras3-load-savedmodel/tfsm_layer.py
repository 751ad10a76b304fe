"""The layer returns a dictionary of the signature's outputs."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.export("exported")

layer = tf.keras.layers.TFSMLayer("exported", call_endpoint="serving_default")
(output,) = layer(tf.ones([1, 2])).values()
np.testing.assert_allclose(output, model(tf.ones([1, 2])), atol=1e-6)
