"""An ordinary function may call a compiled one."""

import tensorflow as tf


@tf.function(jit_compile=True)
def normalise(images):
    return images / 255


@tf.function
def prepare(images):
    return normalise(tf.image.resize(images, [6, 6], "bicubic"))


assert prepare(tf.ones([1, 3, 3, 1])).shape == (1, 6, 6, 1)
