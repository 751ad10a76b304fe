"""The copy has the layers and the weights, and must be compiled again to train."""

import pickle

import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=(3,))])
model.compile("sgd", "mean_squared_error")

layers, weights = pickle.loads(pickle.dumps((model.to_json(), model.get_weights())))
copy = tf.keras.models.model_from_json(layers)
copy.set_weights(weights)
assert (copy.get_weights()[0] == model.get_weights()[0]).all()
