"""A model with no layer that needs a rank, which is how the fix in 2.2 was shown."""

import numpy as np
import tensorflow as tf


class Scale(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.unit = tf.keras.layers.Activation("linear")

    def call(self, features):
        return self.unit(features) * 3


def load(index):
    return np.float32(index), np.float32(3 * index)


def example(index):
    features, label = tf.numpy_function(load, [index], (tf.float32, tf.float32))
    return features, label


dataset = tf.data.Dataset.range(8).map(example)

model = Scale()
model.compile(optimizer="sgd", loss="mse")
model.fit(dataset.batch(2), steps_per_epoch=4, verbose=0)
