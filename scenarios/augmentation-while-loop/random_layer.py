"""The warning comes when the layer is traced, as in fit or Dataset.map."""

import tensorflow as tf

layer = tf.keras.layers.RandomRotation(0.25)


@tf.function
def augment(batch):
    return layer(batch, training=True)


assert augment(tf.zeros([4, 6, 6, 1])).shape == (4, 6, 6, 1)
