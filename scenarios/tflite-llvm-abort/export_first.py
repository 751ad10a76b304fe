"""Go by way of a SavedModel, and check that the weights came along."""

import numpy as np
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(3,))])
model.export("exported")

converted = tf.lite.TFLiteConverter.from_saved_model("exported").convert()
assert converted[4:8] == b"TFL3"
assert np.asarray(model.get_weights()[0]).tobytes() in converted
