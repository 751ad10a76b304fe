"""One layer with weights is enough."""

import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(3,))])

converted = tf.lite.TFLiteConverter.from_keras_model(model).convert()
assert converted[4:8] == b"TFL3"
