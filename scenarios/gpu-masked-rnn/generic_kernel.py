"""The same layer, spelt so that Keras runs its own loop."""

import tensorflow as tf

mask = tf.sequence_mask([2, 0], maxlen=3)

output = tf.keras.layers.RNN(tf.keras.layers.LSTMCell(2))(tf.ones([2, 3, 1]), mask=mask)
assert not output.numpy()[1].any()
