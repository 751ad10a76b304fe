"""The resizing is part of what XLA must compile."""

import tensorflow as tf


@tf.function(jit_compile=True)
def prepare(images):
    return tf.image.resize(images, [6, 6], "bicubic") / 255


assert prepare(tf.ones([1, 3, 3, 1])).shape == (1, 6, 6, 1)
