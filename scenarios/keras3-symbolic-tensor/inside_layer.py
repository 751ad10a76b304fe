"""A layer's call method is given real tensors."""

import tensorflow as tf


class Twice(tf.keras.layers.Layer):
    def call(self, inputs):
        return tf.concat([inputs, inputs], axis=1)


inputs = tf.keras.Input((3,))
model = tf.keras.Model(inputs, Twice()(inputs))
assert model.output_shape == (None, 6)
