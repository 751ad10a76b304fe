"""Give only the rank, for sizes that vary."""

import numpy as np
import tensorflow as tf


def load(index):
    return np.full(4, index, "float32"), np.ones(1, "float32")


def example(index):
    features, label = tf.numpy_function(load, [index], (tf.float32, tf.float32))
    features.set_shape([None])
    label.set_shape([None])
    return features, label


dataset = tf.data.Dataset.range(8).map(example)

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(4,))])
model.compile(optimizer="sgd", loss="mse")
model.fit(dataset.batch(2), steps_per_epoch=4, verbose=0)
