"""Send a model through pickle and back."""

import pickle

import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=(3,))])
model.compile("sgd", "mean_squared_error")

copy = pickle.loads(pickle.dumps(model))
assert (copy.get_weights()[0] == model.get_weights()[0]).all()
