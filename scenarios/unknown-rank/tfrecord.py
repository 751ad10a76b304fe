"""Records that are decoded in Python lose their shapes."""

import numpy as np
import tensorflow as tf


def decode(record):
    values = np.frombuffer(record, "float32")
    return values[:4].copy(), values[4:].copy()


def example(record):
    features, label = tf.numpy_function(decode, [record], (tf.float32, tf.float32))
    return features, label


with tf.io.TFRecordWriter("rows.tfrecord") as writer:
    for _ in range(8):
        writer.write(np.ones(5, "float32").tobytes())

dataset = tf.data.TFRecordDataset("rows.tfrecord").map(example)

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(4,))])
model.compile(optimizer="sgd", loss="mse")
model.fit(dataset.batch(2), steps_per_epoch=4, verbose=0)
