"""Hand fit the batches as NumPy arrays, which have shapes."""

import numpy as np
import tensorflow as tf


def rows():
    for _ in range(8):
        yield np.ones(4, "float32"), np.ones(1, "float32")


dataset = tf.data.Dataset.from_generator(rows, (tf.float32, tf.float32))

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(4,))])
model.compile(optimizer="sgd", loss="mse")
model.fit(dataset.repeat().batch(2).as_numpy_iterator(), steps_per_epoch=4, verbose=0)
