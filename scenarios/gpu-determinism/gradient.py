"""The argument is the method. Doubling both sides gives each pixel a gradient of 4."""

import sys

import tensorflow as tf

tf.config.experimental.enable_op_determinism()

image = tf.Variable(tf.ones([1, 2, 2, 1]))
with tf.GradientTape() as tape:
    total = tf.reduce_sum(tf.image.resize(image, [4, 4], sys.argv[1]))
assert (tape.gradient(total, image).numpy() == 4).all()
