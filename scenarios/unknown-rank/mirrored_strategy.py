"""A strategy has to split batches whose rank it does not know."""

import numpy as np
import tensorflow as tf


def rows():
    for _ in range(8):
        yield np.ones(4, "float32"), np.ones(1, "float32")


dataset = tf.data.Dataset.from_generator(rows, (tf.float32, tf.float32))

strategy = tf.distribute.MirroredStrategy()
strategy.experimental_distribute_dataset(dataset.batch(2))
