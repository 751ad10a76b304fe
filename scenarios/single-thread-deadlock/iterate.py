"""The argument is the number of inter-op threads."""

import sys

import tensorflow as tf

tf.config.threading.set_inter_op_parallelism_threads(int(sys.argv[1]))
square = tf.function(tf.square)


def squares():
    yield square(tf.constant(3.0))


dataset = tf.data.Dataset.from_generator(squares, tf.float32)
assert next(iter(dataset)).numpy() == 9
