"""The argument is the name to save the weights under."""

import os
import sys

import tensorflow as tf

path = os.path.abspath(sys.argv[1])
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])

tf.keras.callbacks.ModelCheckpoint(path, save_weights_only=True)
model.save_weights(path)
model.load_weights(path)
