"""Train on gzipped records, whose number Keras learns by running off the end."""

import numpy as np
import tensorflow as tf


def parse(record):
    values = tf.reshape(tf.io.decode_raw(record, tf.float32), [5])
    return values[:4], values[4:]


for part in range(2):
    with tf.io.TFRecordWriter(f"rows-{part}.tfrecord.gz", "GZIP") as writer:
        for _ in range(5):
            writer.write(np.ones(5, "float32").tobytes())

files = tf.data.Dataset.list_files("rows-*.tfrecord.gz")
records = tf.data.TFRecordDataset(files, compression_type="GZIP")
batches = records.map(parse).batch(4, drop_remainder=True).prefetch(1)

model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(4,))])
model.compile(optimizer="sgd", loss="mse")
model.fit(batches, epochs=2, verbose=0)
